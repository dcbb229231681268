def identity(key):
    return ()


def inverse_link(*a):
    return ()


link = of_given_link = at_vertex = inverse_link


def at_link(x):
    return link
