def told(*a):
    return ()


def missing(*a):
    return ()
