def cells(loss, given):
    return ()
