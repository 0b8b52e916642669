"""Writes biopsies.csv: out-of-fold predictions of two real models, on data that scikit-learn bundles.

The data is the Breast Cancer Wisconsin (Diagnostic) set, by William Wolberg, Olvi Mangasarian and Nick Street,
from the UCI Machine Learning Repository, under CC BY 4.0. The diagnoses are theirs.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

biopsies = load_breast_cancer(as_frame=True)
malignant = biopsies.target == 0


def chance_of_malignancy(*features):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(model, biopsies.data[list(features)], malignant, cv=folds, method="predict_proba")[
        :, 1
    ].round(4)


def diagnosis(flags):
    return np.where(flags, "malignant", "benign")


score = chance_of_malignancy("mean radius", "mean texture", "mean smoothness")
table = {
    "actual": diagnosis(malignant),
    "predicted": diagnosis(score >= 0.5),
    "score": score,
    "old_model": diagnosis(chance_of_malignancy("mean radius") >= 0.5),
    "size": np.where(biopsies.data["mean radius"] < 15, "small", "large"),
}
pd.DataFrame(table).to_csv(Path(__file__).with_name("biopsies.csv"), index=False, lineterminator="\n")
