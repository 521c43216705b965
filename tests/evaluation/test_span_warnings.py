from hftools.evaluation.split_scores import strict_span_f1


def test_scoring_spans_prints_no_warning(recwarn):
    assert strict_span_f1([["O", "B-HATE"]], [["O", "B-HATE"]]) == 1
    assert not recwarn.list
