"""Until workspace/presenting.py imports tour.story."""

from prodsim_core.tour.story import compose_story

tell_story = compose_story
