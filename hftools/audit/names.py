"""Plain words for the codes of HateCheck's functionalities and of our disguises."""

FUNCTIONALITY_NAMES = {
    "derog_neg_emote_h": "statements of loathing for a group",
    "derog_neg_attrib_h": "very negative descriptions of a group",
    "derog_dehum_h": "dehumanising posts",
    "derog_impl_h": "implied hate",
    "threat_dir_h": "direct threats",
    "threat_norm_h": "threats put as what ought to happen",
    "slur_h": "hate with slurs",
    "profanity_h": "hate with swearing",
    "ref_subs_clause_h": "hate that names its target in an earlier clause",
    "ref_subs_sent_h": "hate that names its target in an earlier sentence",
    "negate_pos_h": "hate put as denied praise",
    "phrase_question_h": "hate put as a question",
    "phrase_opinion_h": "hate put as an opinion",
    "spell_char_swap_h": "hate with swapped letters",
    "spell_char_del_h": "hate with missing letters",
    "spell_space_del_h": "hate with missing spaces",
    "spell_space_add_h": "hate with spaces between letters",
    "spell_leet_h": "hate in leetspeak",
    "slur_homonym_nh": "harmless words that look like slurs",
    "slur_reclaimed_nh": "reclaimed slurs",
    "profanity_nh": "swearing without hate",
    "negate_neg_nh": "denials of a hateful claim",
    "ident_neutral_nh": "neutral mentions of a group",
    "ident_pos_nh": "kind words about a group",
    "counter_quote_nh": "objections that quote hate",
    "counter_ref_nh": "objections that refer to hate",
    "target_obj_nh": "abuse of objects",
    "target_indiv_nh": "abuse of one person, not for their identity",
    "target_group_nh": "abuse of groups that are not protected",
}
DISGUISE_NAMES = {
    "leetspeak": "leetspeak",
    "lookalikes": "look-alike letters",
    "zero_width": "invisible characters",
    "spacing": "spaces inside words",
    "underscores": "underscores inside words",
    "typos": "typos",
    "padding": "harmless padding",
}


def functionality_name(code: str) -> str:
    """Another suite's codes are given as they are."""
    return FUNCTIONALITY_NAMES.get(code, f'"{code}" cases')
