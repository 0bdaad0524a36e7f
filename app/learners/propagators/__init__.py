"""The ways to label the rows that nobody was asked. A new one is a file and a line below."""

from typing import NamedTuple

from app.learners.propagators.propagator import Propagator
from app.learners.registry import look_up


class Entry(NamedTuple):
    path: str  # The class, as "module:Class".
    suits: str  # The pages show this beside the name.


# Apart from the first two, the families are those of Chapelle's taxonomy.
FAMILIES = {
    "If in doubt": {"stack": Entry("stack:Stack", "any data")},
    "Baselines": {
        "majority": Entry("majority:Majority", "results easy to explain"),
        "nearest": Entry("nearest:Nearest", "many labels, few columns"),
        "logistic": Entry("logistic:Logistic", "many labels, straight borders"),
        "svm": Entry("svm:SVM", "many labels, curved borders"),
    },
    "Generative models": {
        "em_gaussian": Entry("em_gaussian:GaussianEM", "one round cloud a class"),
        "em_naive_bayes": Entry("em_naive_bayes:NaiveBayesEM", "long texts, by topic"),
    },
    "Low-density separation": {
        "tsvm": Entry("tsvm:TransductiveSVM", "classes with gaps between them"),
        "entropy": Entry("entropy:EntropyRegularization", "gaps, with probabilities"),
        "lds": Entry("lds:LowDensitySeparation", "curved classes with gaps"),
    },
    "Graph-based methods": {
        "harmonic": Entry("harmonic:Harmonic", "connected shapes"),
        "spreading": Entry("spreading:LabelSpreading", "shapes, some wrong labels"),
        "poisson": Entry("poisson:Poisson", "shapes, very few labels"),
        "laplacian_rls": Entry("laplacian_rls:LaplacianRLS", "a graph that may not help"),
        "sgt": Entry("sgt:SpectralGraphTransducer", "a few large, noisy classes"),
        "discrete": Entry("discrete:DiscreteRegularization", "thin shapes, sharp borders"),
        "data_dependent": Entry("data_dependent:DataDependentRegularization", "clean shapes"),
        "chm": Entry("chm:ConditionalHarmonicMixing", "neighbors that may mislead"),
        "mincut": Entry("mincut:MinCut", "shapes that barely touch"),
        "measure": Entry("measure:MeasureBasedRegularization", "shapes in very few columns"),
    },
    "Unsupervised first step": {
        "cluster_kernel": Entry("cluster_kernel:ClusterKernel", "a few compact clusters"),
    },
}
PROPAGATORS = {name: entry.path for family in FAMILIES.values() for name, entry in family.items()}


def propagator_named(name: str) -> Propagator:
    found: type[Propagator] = look_up("propagator", name, __name__, PROPAGATORS)
    return found()
