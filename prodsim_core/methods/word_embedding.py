"""The mean of the title's word vectors in the price network."""

from dataclasses import replace
from typing import Self

from prodsim_core.methods.contract import Training, TrainingReport
from prodsim_core.methods.network.fit import trained_network
from prodsim_core.methods.word_average import WordAverage
from prodsim_core.runtime.errors import CannotTrain


class WordEmbedding(WordAverage):
    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        network = trained_network(training)
        place = network.layout.position("title", "words")
        if place is None or not network.layout.tokens[place].entries:
            raise CannotTrain("the network learnt none of the titles' words")
        known_words = network.weights[place]["table.weight"][1:]
        method = cls(network.layout.tokens[place].vocabulary, known_words)
        return method, replace(network.report, inputs=["title"])
