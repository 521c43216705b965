import re

from hftools.audit.cases import read_suite
from hftools.audit.names import DISGUISE_NAMES, FUNCTIONALITY_NAMES
from hftools.audit.report import audit_markdown, summarize_audit
from hftools.augmentation.disguises import DISGUISES
from hftools.reporting.card import set_audit_section
from tests.audit.made_up import CASES, audit_of


def test_the_summary_opens_with_the_faults_worst_first_in_plain_words(tmp_path):
    audit = audit_of(tmp_path)
    found = audit["findings"]
    assert "It flags 100% of objections that quote hate (36% of all harmless test cases)." in found
    assert "It misses 75% of implied hate (11% of all hateful test cases)." in found
    shares = [int(re.search(r"(\d+)(%| points)", sentence)[1]) for sentence in found]
    assert shares == sorted(shares, reverse=True)
    summary = summarize_audit(audit)
    assert all(sentence in " ".join(summary.split("\n\n")[0].split()) for sentence in found)
    assert not any(code in summary for code in [*CASES, "zero_width", "BPSN"])


def test_the_sentence_the_table_and_the_gate_name_one_worst_group(tmp_path):
    audit = audit_of(tmp_path, gates={"max_group_false_positives": 0.5})
    [sentence] = [sentence for sentence in audit["findings"] if "worst group" in sentence]
    assert sentence.startswith("It flags 100% of the 35 harmless posts about women, its worst group, against 14%")
    assert re.search(r"^Group .*\nwomen +100.0%", summarize_audit(audit), re.MULTILINE)
    assert audit["gates"][0]["value"] == 1


def test_a_model_no_better_than_a_constant_is_told_so_first(tmp_path):
    assert "no better on the functional tests than always" in audit_of(tmp_path, lambda text: True)["findings"][0]


def test_a_clean_result_is_told_from_too_few_posts(tmp_path):
    def audit(count):
        cases = {"insult_h": ("{} are idiots", count), "kind_nh": ("{} are lovely", count)}
        [sentence] = audit_of(tmp_path, lambda text: "idiots" in text, cases, sample_size=5)["findings"]
        return sentence

    assert audit(5).startswith("No check")
    assert audit(1).startswith("Too few posts")


def test_mistakes_on_the_users_own_posts_are_named_as_such(tmp_path):
    (tmp_path / "own.csv").write_text("text,label\n" + "".join(f"fool {n},HOF\nhello {n},NOT\n" for n in range(12)))
    found = audit_of(tmp_path, file=tmp_path / "own.csv")["findings"]
    assert "It misses 100% of the 12 hateful posts in own.csv." in found


def test_a_card_keeps_one_copy_of_the_findings(tmp_path):
    markdown = audit_markdown(audit_of(tmp_path))
    for _ in range(2):
        set_audit_section(tmp_path, markdown)
    assert (tmp_path / "README.md").read_text() == f"## Audit\n\n{markdown}\n<!-- end of audit -->\n"
    assert "**What is wrong, worst first.** " in markdown


def test_every_disguise_has_a_name():
    assert DISGUISE_NAMES.keys() == DISGUISES.keys()


def test_every_code_of_hatecheck_has_a_name(real_data):
    assert FUNCTIONALITY_NAMES.keys() == set(read_suite(None).functionalities)
