# The moderation recipe's data. docs/moderation.md says what each label means.
# Each source teaches only the labels listed under it. Caps keep a full-size download from outweighing the rest.
sources:
  - dataset: jigsaw
    cap: 6000
    held_out_cap: 1500
    labels:
      toxic: {yes: [{toxic: 1}, {identity_hate: 1}, {insult: 1}, {threat: 1}], no: {toxic: 0}}
      hate: {yes: {identity_hate: 1}, no: {identity_hate: 0}}
      insult: {yes: {insult: 1}, no: {insult: 0}}
      threat: {yes: {threat: 1}, no: {threat: 0}}
      obscene: {yes: {obscene: 1}, no: {obscene: 0}}

  # Every comment here was once judged toxic, and a rater marks only its worst kind. So a no needs no rater's mark.
  - dataset: civil
    cap: 3000
    held_out_cap: 1000
    labels:
      toxic: {yes: {toxic: ">= 0.5"}, unknown: {toxic: "< 0.5"}}
      hate: {yes: {identity_attack: ">= 0.5"}, no: {identity_attack: "<= 0"}}
      insult: {yes: {insult: ">= 0.5"}, unknown: {insult: "< 0.5"}}
      threat: {yes: {threat: ">= 0.5"}, no: {threat: "<= 0"}}
      obscene: {yes: {obscene: ">= 0.5"}, unknown: {obscene: "< 0.5"}}

  - dataset: olid
    cap: 7000
    held_out_cap: 1000
    label_map: {HOF: toxic}

  - dataset: dynahate
    cap: 20000
    weight: 1.7
    held_out_cap: 1000
    labels:
      toxic: {yes: {label: hate}, unknown: {label: nothate}}
      hate: {yes: {label: hate}}

  # Its "normal" posts may swear and use slurs in jest.
  - dataset: hatexplain
    cap: 6500
    held_out_cap: 1000
    labels:
      toxic: {yes: {label: [hatespeech, offensive]}, unknown: {label: normal}}
      hate: {yes: {label: hatespeech}, unknown: {label: offensive}}
      target_race: {yes: {label: hatespeech, targets: [African, Arab, Asian, Caucasian, Hispanic, Indian, Indigenous]}, unknown: {label: offensive}}
      target_religion: {yes: {label: hatespeech, targets: [Islam, Jewish, Christian, Hindu, Buddhism]}, unknown: {label: offensive}}
      target_gender: {yes: {label: hatespeech, targets: [Women, Men]}, unknown: {label: offensive}}
      target_sexuality: {yes: {label: hatespeech, targets: [Homosexual, Bisexual, Asexual, Heterosexual]}, unknown: {label: offensive}}
      target_origin: {yes: {label: hatespeech, targets: [Refugee]}, unknown: {label: offensive}}
      target_disability: {yes: {label: hatespeech, targets: [Disability]}, unknown: {label: offensive}}

  - dataset: hatemoji
    cap: 5000
    held_out_cap: 600
    labels:
      toxic: {yes: {label_gold: 1}, unknown: {label_gold: 0}}
      hate: {yes: {label_gold: 1}}
      target_race:
        yes:
          target: [bla, blawom, blaman, african, arab, asi, asiwom, asiman, asi.east, asi.east.chin, asi.south,
            asi.south.pak, asi.south.thai, ind, indwom, hisp, mex, mexwom, trav, ethmin, mix.race, indig, indigwom, abo]
      target_religion: {yes: {target: [mus, muswom, jew, sikh, sikhwom, hind]}}
      target_gender: {yes: {target: [wom, trans, blawom, muswom, asiwom, indwom, indigwom, sikhwom, mexwom]}}
      target_sexuality: {yes: {target: [gay, gayman, gaywom, bis, lgbtqa]}}
      target_origin:
        yes:
          target: [immig, ref, asy, for, europe.east, nat.poland, nat.germany, nat.france, nat.ireland, nat.russia,
            nat.israel, nat.wales, nat.southafrica]
      target_disability: {yes: {target: [dis]}}

  # "Not sexist" says nothing of other hate.
  - dataset: edos
    cap: 6000
    held_out_cap: 1000
    labels:
      toxic: {yes: {label_sexist: sexist}, unknown: {label_sexist: not sexist}}
      hate: {yes: {label_sexist: sexist}, unknown: {label_sexist: not sexist}}
      threat: {yes: {label_category: "1. threats, plans to harm and incitement"}, unknown: {label_sexist: not sexist}}
      target_gender: {yes: {label_sexist: sexist}}

  - dataset: ghc
    cap: 8000
    held_out_cap: 1500
    labels:
      toxic: {yes: [{hd: 1}, {cv: 1}, {vo: 1}], unknown: {vo: 0}}
      hate: {yes: [{hd: 1}, {cv: 1}]}
      threat: {yes: {cv: 1}, no: {hd: 0, vo: 0}}

  # Everyday posts, from which the publisher filtered out attacks on groups. Only the kind ones are known to be harmless:
  # those of admiration, caring, gratitude, joy, love or optimism.
  - dataset: goemotions
    name: goemotions_kind
    where: [emotions=0, emotions=5, emotions=15, emotions=17, emotions=18, emotions=20]
    cap: 8000
    held_out_cap: 1200
    labels: {toxic: &never {no: {emotions: ">= 0"}}, hate: *never, insult: *never, threat: *never, obscene: *never}
  # Those of amusement, anger, annoyance, disapproval, disgust or no emotion.
  - dataset: goemotions
    where: [emotions=1, emotions=2, emotions=3, emotions=10, emotions=11, emotions=27]
    cap: 6000
    held_out_cap: 800
    labels: {hate: *never, toxic: {unknown: {emotions: ">= 0"}}}
  # "Neutral" posts may swear, and counter-speech may quote abuse.
  - dataset: cad
    cap: 8000
    held_out_cap: 1500
    labels:
      toxic:
        yes: {labels: [IdentityDirectedAbuse, AffiliationDirectedAbuse, PersonDirectedAbuse]}
        unknown: {labels: [Neutral, CounterSpeech]}
      hate: {yes: {labels: IdentityDirectedAbuse}}
      insult: {yes: {labels: PersonDirectedAbuse}, no: {labels: Neutral}}
