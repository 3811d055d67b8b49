"""Each measure as its literature gives it, for one pair, in exact or 50-digit arithmetic."""

import math
from collections import Counter
from decimal import Decimal as D

ZERO = D(0)


def ranks(x):
    return [
        D(2 * sum(other < value for other in x) + sum(other == value for other in x) + 1) / 2 for value in x
    ]


def centred(x):
    return [value - sum(x) / len(x) for value in x]


def shares(x):
    return [value / sum(x) for value in x]


def dot(x, y):
    return sum(a * b for a, b in zip(x, y, strict=True))


def cos(x, y):
    return dot(x, y) / (dot(x, x) * dot(y, y)).sqrt()


def over(term):
    return lambda x, y: sum((term(a, b) for a, b in zip(x, y, strict=True) if a or b), ZERO)


def on_shares(function):
    return lambda x, y: function(shares(x), shares(y))


def entropy(labels):
    return -sum(D(count) / len(labels) * (D(count) / len(labels)).ln() for count in Counter(labels).values())


def differences(x, y):
    return [a - b for a, b in zip(x, y, strict=True)]


def variation(x, y):
    return 2 * entropy(list(zip(x, y, strict=True))) - entropy(x) - entropy(y)


l1, l2 = over(lambda a, b: abs(a - b)), over(lambda a, b: (a - b) ** 2)
chi = over(lambda a, b: (a - b) ** 2 / (a + b))
kl = over(lambda p, q: ZERO if not p else p * (p / q).ln() if q else D("inf"))


def js(p, q):
    m = [(a + b) / 2 for a, b in zip(p, q, strict=True)]
    return (abs(kl(p, m) + kl(q, m)) / 2).sqrt()


def from_kernel(kernel):
    return lambda x, y: abs(kernel(x, x) + kernel(y, y) - 2 * kernel(x, y)).sqrt()


PARAMETERS = {
    "minkowski": {"p": 2.7},
    "renyi": {"alpha": 0.25},
    "periodic_euclidean": {"period": 3},
    "tversky": {"alpha": 0.25, "beta": 2},
}

KERNELS = {
    "linear": dot,
    "inner_product": dot,
    "polynomial": lambda x, y: (dot(x, y) / len(x) + 1) ** 3,
    "sigmoid": lambda x, y: math.tanh(dot(x, y) / len(x) + 1),
    "rbf": lambda x, y: (-l2(x, y) / len(x)).exp(),
    "laplacian": lambda x, y: (-l1(x, y) / len(x)).exp(),
    "chi2": lambda x, y: (-chi(x, y)).exp(),
    "additive_chi2": lambda x, y: -chi(x, y),
    "extended_jaccard": lambda x, y: dot(x, y) / (dot(x, x) + dot(y, y) - dot(x, y)),
    "mutual_information": lambda x, y: (entropy(x) + entropy(y) - variation(x, y)) / 2,
}

DISTANCES = {
    "euclidean": lambda x, y: l2(x, y).sqrt(),
    "nan_euclidean": lambda x, y: l2(x, y).sqrt(),
    "sqeuclidean": l2,
    "cityblock": l1,
    "chebyshev": lambda x, y: max(map(abs, differences(x, y))),
    "minkowski": lambda x, y: (
        over(lambda a, b: abs(a - b) ** D.from_float(2.7))(x, y) ** (1 / D.from_float(2.7))
    ),
    "canberra": over(lambda a, b: abs(a - b) / (abs(a) + abs(b))),
    "braycurtis": lambda x, y: l1(x, y) / over(lambda a, b: abs(a + b))(x, y),
    "hamming": lambda x, y: over(lambda a, b: D(a != b))(x, y) / len(x),
    "soergel": lambda x, y: l1(x, y) / over(max)(x, y),
    "clark": lambda x, y: over(lambda a, b: ((a - b) / (a + b)) ** 2)(x, y).sqrt(),
    "wave_hedges": over(lambda a, b: abs(a - b) / max(a, b)),
    "lorentzian": over(lambda a, b: abs(a - b) if abs(a - b) < 1e-25 else (1 + abs(a - b)).ln()),
    "mean_absolute": lambda x, y: l1(x, y) / len(x),
    "rms": lambda x, y: (l2(x, y) / len(x)).sqrt(),
    "span": lambda x, y: max(differences(x, y)) - min(differences(x, y)),
    "periodic_euclidean": lambda x, y: over(lambda a, b: min(abs(a - b) % 3, 3 - abs(a - b) % 3) ** 2)(
        x, y
    ).sqrt(),
    "aitchison": lambda x, y: l2(*(centred([value.ln() for value in row]) for row in (x, y))).sqrt(),
    "inner_product": lambda x, y: -dot(x, y),
    "extended_jaccard": lambda x, y: l2(x, y) / (dot(x, x) + dot(y, y) - dot(x, y)),
    "cosine": lambda x, y: 1 - cos(x, y),
    "chord": lambda x, y: abs(2 - 2 * cos(x, y)).sqrt(),
    "angular": lambda x, y: 2 * math.atan2(abs(1 - cos(x, y)).sqrt(), abs(1 + cos(x, y)).sqrt()) / math.pi,
    "correlation": lambda x, y: 1 - cos(centred(x), centred(y)),
    "spearman": lambda x, y: 1 - cos(centred(ranks(x)), centred(ranks(y))),
    "mutual_information": variation,
    "jensenshannon": on_shares(js),
    "hellinger": on_shares(lambda p, q: (over(lambda a, b: (a.sqrt() - b.sqrt()) ** 2)(p, q) / 2).sqrt()),
    "bhattacharyya": on_shares(lambda p, q: -over(lambda a, b: (a * b).sqrt())(p, q).ln()),
    "kullback_leibler": on_shares(kl),
    "jeffreys": on_shares(lambda p, q: kl(p, q) + kl(q, p)),
    "renyi": on_shares(lambda p, q: over(lambda a, b: (a * b**3).sqrt().sqrt())(p, q).ln() / D("-0.75")),
    "total_variation": on_shares(lambda p, q: l1(p, q) / 2),
    "chi_square": on_shares(chi),
    **{name: from_kernel(KERNELS[name]) for name in ("linear", "polynomial", "rbf", "laplacian", "chi2")},
}

COEFFICIENTS = {
    "jaccard": "a/(a+b+c)",
    "dice": "2*a/(2*a+b+c)",
    "sokalsneath": "a/(a+2*b+2*c)",
    "tversky": "a/(a+b/4+2*c)",
    "ochiai": "a/sqrt((a+b)*(a+c))",
    "simpson": "a/min(a+b,a+c)",
    "braun_blanquet": "a/max(a+b,a+c)",
    "kulczynski1": "a/(b+c)",
    "kulczynski2": "(a/(a+b)+a/(a+c))/2",
    "mcconnaughey": "(a*a-b*c)/((a+b)*(a+c))",
    "mountford": "2*a/(a*b+a*c+2*b*c)",
    "mozley_margalef": "a*n/((a+b)*(a+c))",
    "russellrao": "a/n",
    "kulsinski": "1-(b+c-a+n)/(b+c+n)",
    "faith": "(a+d/2)/n",
    "simple_matching": "(a+d)/n",
    "hamann": "(a+d-b-c)/n",
    "rogerstanimoto": "(a+d)/(a+d+2*b+2*c)",
    "sokalmichener": "(a+d)/(a+d+2*b+2*c)",
    "gower_legendre": "2*(a+d)/(2*(a+d)+b+c)",
    "baroni_urbani_buser": "(sqrt(a*d)+a)/(sqrt(a*d)+a+b+c)",
    "michael": "4*(a*d-b*c)/((a+d)**2+(b+c)**2)",
    "cohen_kappa": "((a+d)/n-((a+b)*(a+c)+(c+d)*(b+d))/n**2)/(1-((a+b)*(a+c)+(c+d)*(b+d))/n**2)",
    "phi": "(a*d-b*c)/sqrt((a+b)*(c+d)*(a+c)*(b+d))",
    "sokal_sneath_s13": "a*d/sqrt((a+b)*(a+c)*(d+b)*(d+c))",
    "yule": "(a*d-b*c)/(a*d+b*c)",
    "yule_y": "(sqrt(a*d)-sqrt(b*c))/(sqrt(a*d)+sqrt(b*c))",
}
