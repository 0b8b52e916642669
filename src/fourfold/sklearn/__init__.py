"""scikit-learn's classification metrics, with its names and conventions, on fourfold's counts.

docs/scikit-learn.md lists where the two differ.
"""

from fourfold.sklearn._areas import average_precision_score, roc_auc_score
from fourfold.sklearn._curves import confusion_matrix_at_thresholds, det_curve, precision_recall_curve, roc_curve
from fourfold.sklearn._matrices import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from fourfold.sklearn._per_label import (
    f1_score,
    fbeta_score,
    jaccard_score,
    multilabel_confusion_matrix,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from fourfold.sklearn._report import classification_report
from fourfold.sklearn._scorer import scorer

__all__ = [
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "scorer",
    "zero_one_loss",
]
