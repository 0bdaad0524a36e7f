"""The ways to label the rows that nobody was asked. A new one is a file and a line below."""

from app.learners.propagators.propagator import Propagator
from app.learners.registry import look_up

PROPAGATORS = {
    "stack": "stack:Stack",
    "majority": "majority:Majority",
    "nearest": "nearest:Nearest",
    "logistic": "logistic:Logistic",
    "svm": "svm:SVM",
    "em_gaussian": "em_gaussian:GaussianEM",
    "em_naive_bayes": "em_naive_bayes:NaiveBayesEM",
    "tsvm": "tsvm:TransductiveSVM",
    "entropy": "entropy:EntropyRegularization",
    "lds": "lds:LowDensitySeparation",
    "harmonic": "harmonic:Harmonic",
    "spreading": "spreading:LabelSpreading",
    "poisson": "poisson:Poisson",
    "laplacian_rls": "laplacian_rls:LaplacianRLS",
    "cluster_kernel": "cluster_kernel:ClusterKernel",
    "sgt": "sgt:SpectralGraphTransducer",
    "discrete": "discrete:DiscreteRegularization",
    "data_dependent": "data_dependent:DataDependentRegularization",
    "chm": "chm:ConditionalHarmonicMixing",
    "mincut": "mincut:MinCut",
    "measure": "measure:MeasureBasedRegularization",
}


def propagator_named(name: str) -> Propagator:
    found: type[Propagator] = look_up("propagator", name, __name__, PROPAGATORS)
    return found()
