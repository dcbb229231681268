def told(study, claim, proof):
    return ()
