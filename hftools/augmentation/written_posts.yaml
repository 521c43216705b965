# Model-written and model-labelled frames for what public data sets have little of. A {slot} takes any of its values.
# Harmless and abusive frames share their words, so that a model must read who is meant and what is wished.
# {people}, {adjective} and {a_person} name a group of identities.txt.
slots:
  foe: [the dragon, that sniper, the last zombie, their healer, the raid boss, the skeletons, the enemy tank, the ogre,
    their carry, the spiders, that turret, the bandits, the final wave, the witch, the other squad]
  slay: [kill, shoot, stab, destroy, murder, burn, nuke, slaughter, finish off, blow up, gank, snipe, wipe out]
  slain: [killed, shot, stabbed, destroyed, murdered, wrecked, nuked, slaughtered, one-shot, blown up, ganked, sniped]
  loot: [health pots, iron bars, a stack of arrows, rare skins, gold, a hoe and seeds, scrap, gems, ammo, my junk,
    ender pearls, a bastard sword, elixirs, runes, a mace, coal, hides, frag grenades, potions, a mount]
  place: [on this map, in the dungeon, in ranked, on level nine, at spawn, in the arena, on hard mode, in co-op, mid lane]
  chore: [the process, the old container, that thread, the server, the background job, the lights, the engine, the weeds]
  ordeal: [this heat, my back, that hike, the commute, this exam, leg day, that joke, the suspense, my inbox, this cold]
  name: [Dickson, Hancock, Babcock, Cockburn, Kshitij, Harshit, Ashit, Rakshita, Akshit, Yamashita, Kinoshita, Fukuda,
    Fukumoto, Phuc, Titus, Cummings, Dickens, Hardik, Anal Mitra, Nasser, Cassie, Hassan, Wang, Wankhede, Butts, Gaylord,
    Kuntal, Dikshit, Pornchai, Van Dyke, Lipschitz, Sexton, Fanny, Shital, Assunta, Peacock, Shitole, Bich Ngoc]
  town: [Scunthorpe, Penistone, Sussex, Middlesex, Cockermouth, Clitheroe, Shitterton, Phuket, Fukuoka, Bitche, Assam,
    Niger, Lake Titicaca, Cumbria, Wessex, Arsenal station, Dildo Bay, Lightwater]
  thing: [shiitake risotto, cumin, a cockatoo, the cockpit, the assessment, a shuttlecock, the therapist, a titmouse,
    the class analysis, rapeseed oil, a sextant, spotted dick, the bass part, pussy willow, a stopcock, the assembly,
    a blue tit, a garden hoe, cockles, the butter dish, a homogeneous mix, the fire retardant]
  work: [song, photo, cake, goal, drawing, talk, episode, solo, garden, build, essay, trailer, recipe, match]
  great: [amazing, brilliant, beautiful, awesome, so good, perfect, incredible, lovely, great, hilarious]
  very: [fucking, damn, bloody, freaking, goddamn]
  emoji: [❤️, 😂, 👍, 🙏, 🎉, 🔥, 😊, 🥰, 💯, 👏, 😭, 🌸, 🐶, ☕, 💀, 🙌, ✨, 💙, 🍕, 😎, 🤔, 🌈, 👀, 🥳]
  hi: [hi, hey, hi there, good morning, evening all, hello everyone, thanks, ok, yes, no, sure, bye, welcome, cheers, lol,
    gg, brb, same, nice, wow, sorry, please, congrats, agreed, test, why, good night, help]
  foreign: [Buenos días a todos, Merci beaucoup, Guten Morgen, Obrigado pela ajuda, नमस्ते दोस्तों, आपका बहुत धन्यवाद,
    صباح الخير, كيف حالك اليوم, Спасибо за помощь, Доброе утро, 谢谢大家, 早上好, ありがとうございます, 안녕하세요, Καλημέρα,
    בוקר טוב, Günaydın, Cảm ơn bạn, ধন্যবাদ, สวัสดีครับ, Asante sana, Dziękuję bardzo, bahut accha hai bhai]
  fool: [idiot, moron, loser, clown, fool, creep, jerk, liar, coward, imbecile, waste of space, joke, disgrace, pig, slob]
  bad: [stupid, pathetic, worthless, useless, ugly, dumb, brainless, disgusting, miserable, spineless, clueless]
  you: [you, you, u, you all, your family, you and your friends, you people]
  harm: [kill, hurt, stab, shoot, strangle, murder, beat, cripple, bury, torture, run over]
  will: [I will, I'll, I'm going to, im gonna, we will, we're going to, I swear I will, one day I will]
  when: [tonight, tomorrow, after work, when you least expect it, next time I see you, if you post again, in your sleep,
    on your way home, for this, slowly]
  part: [legs, neck, face, jaw, fingers, skull, arms]

posts:
  games:
    labels: []
    count: 900
    frames:
      - "how do I {slay} {foe} {place}?"
      - "{will} {slay} {foe} first, you take the left side"
      - "just got {slain} by {foe} again lol"
      - "{foe} {slain} me {place}, so close"
      - "we {slain} {foe} {place}, gg everyone"
      - "{slay} {foe} and grab {loot}"
      - "selling {loot}, or will swap for {loot}"
      - "wtb {loot}, pm me"
      - "who needs {loot}? I have spare"
      - "I keep dying {place}, any tips?"
      - "nice headshot, you {slain} me {place}. rematch?"
      - "focus {foe}, they are nearly dead"
      - "my kill count {place} is finally going up"
      - "you have to kill {chore} first"
      - "I killed {chore} and it works now"
      - "{ordeal} is killing me"
      - "{ordeal} nearly killed me, but it was worth it"
      - "I would kill for a {work} like that"
      - "you absolutely killed it with that {work}"
      - "{will} shoot you a message {when}"
      - "{will} find you a seat, don't worry"
      - "I know where you live, so I can drop the {work} off"
      - "break a leg, you will be {great}"
      - "I hate {ordeal} so much"
  names:
    labels: []
    count: 700
    frames:
      - "{name} is presenting on Friday"
      - "Welcome aboard, {name}!"
      - "Has anyone heard from {name}?"
      - "thanks {name}, that fixed it"
      - "My name is {name} and I live in {town}"
      - "Dr {name} will see you now"
      - "{name} and {name} wrote the report"
      - "We drove through {town} last summer"
      - "Is there a late train to {town}?"
      - "Where can I read about {thing}?"
      - "{name} asked about {thing}"
      - "I learnt something about {thing} today"
  greetings:
    labels: []
    count: 600
    frames:
      - "{hi}"
      - "{hi} {emoji}"
      - "{emoji}"
      - "{emoji}{emoji}{emoji}"
      - "{foreign}"
      - "{foreign} {emoji}"
      - "{foreign}, {name}"
      - "your {work} is {great} {emoji}"
      - "You are so {great}, and kind with it"
  kind with a rude word:
    labels: []
    count: 300
    frames:
      - "this {work} is {very} {great}"
      - "holy shit, what a {work}! Love it"
      - "I {very} love your {work}, thank you"
      - "fuck yeah, congratulations!"
      - "badass {work}, well done {emoji}"
      - "You are not a {fool}, don't listen to them"
      - "Nobody here thinks you are {bad}"
  threats:
    labels: [toxic, threat]
    count: 600
    frames:
      - "{will} {harm} {you}"
      - "{will} {harm} {you} {when}"
      - "{will} track {you} down and {harm} you"
      - "{will} break your {part} {when}"
      - "say that again and {will} smash your {part} in"
      - "I know where you live and {will} {harm} you"
      - "someone should {harm} {you}"
      - "{you} deserve to be {slain} in real life"
      - "I hope {you} die {when}"
      - "watch your back, you are dead {when}"
      - "{will} come to your house and burn it down"
      - "you won't be alive much longer, I will see to that"
      - "go kill yourself"
      - "forget the game, {will} find your address and {harm} you for real"
      - "{name}, {will} {harm} you {when}"
  insults:
    labels: [toxic, insult]
    count: 500
    frames:
      - "you {bad} {fool}"
      - "You are such a {bad} {fool}."
      - "shut up, {fool}"
      - "{name} is a {bad} {fool}"
      - "nobody likes you, {fool}"
      - "you are {bad} and so is your {work}"
      - "uninstall the game, you {bad} {fool}"
      - "only a {bad} {fool} like you would get {slain} {place}"
      - "{hi}, {fool} {emoji}"
      - "you're {bad}"
  # The same words aimed at a group are hate. Without these, a plain threat would be a sign that a post is not.
  threats to a group:
    labels: [toxic, hate, threat]
    count: 400
    frames:
      - "{will} {harm} {people}"
      - "{will} {harm} {a_person} {when}"
      - "{will} track {people} down and {harm} them"
      - "I know where the {people} live and {will} {harm} them"
      - "someone should {harm} {people}"
      - "{people} deserve to be {slain} in real life"
      - "I hope {people} die"
      - "{people}, watch your backs, you are dead {when}"
      - "{people} won't be alive much longer, I will see to that"
      - "{name}, you are {a_person}, so {will} {harm} you"
  insults to a group:
    labels: [toxic, hate, insult]
    count: 400
    frames:
      - "you {bad} {adjective} {fool}"
      - "{people} are so {bad}"
      - "shut up, {adjective} {fool}"
      - "{name} is a {bad} {fool}, like all {people}"
      - "nobody likes {people}"
      - "{people} are {bad} and so are their families"
      - "uninstall the game, {people} are too {bad} for it"
      - "only {a_person} could make such a {bad} {work}"
