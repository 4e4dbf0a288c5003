from prodsim_core.builds.estimate import estimate_seconds, in_words


def test_the_estimate_follows_size_methods_preset_and_this_machine(build):
    usual = estimate_seconds(10_000, ["word-embedding"], "fast")
    assert (
        estimate_seconds(10_000, ["tfidf"], "fast")
        < usual
        < estimate_seconds(10_000, ["word-embedding"], "article")
    )
    assert usual < estimate_seconds(10_000, ["word-embedding", "concat-layer"], "fast") < 1.2 * usual
    assert estimate_seconds(100_000, ["word-embedding"], "fast") > 3 * usual
    slow = build.manifest.model_copy(update={"seconds": 1000})
    assert estimate_seconds(10_000, ["word-embedding"], "fast", [slow]) > 2 * usual
    assert [in_words(seconds) for seconds in (20, 600)] == ["under a minute", "about 10 minutes"]
