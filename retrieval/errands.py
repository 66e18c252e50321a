"""Tells a passing request, such as "set a timer", from something to remember. It goes by words alone."""

import numpy as np

from language.sentences import sentences
from retrieval.classifier import Classifier, train, word_features

LONGEST = 100  # characters; a longer request tends to tell something too
SURE = 0.5


class Errands:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._column = classifier.labels.index("errand")

    @classmethod
    async def load(cls) -> "Errands":
        return cls(await train("statements", None))

    def is_errand(self, text: str) -> bool:
        said = sentences(text) if len(text) <= LONGEST else []
        if not said:
            return False
        chances = self._classifier.probabilities(
            list(map(word_features, said)), np.empty((len(said), 0), np.float32)
        )
        return bool((chances[:, self._column] >= SURE).all())
