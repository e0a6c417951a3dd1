# A few words of languages that have no file of their own. english.yaml says what each list is for.

phrases:
  agrees: [oui]
  open_question: [
    '^(wie|was|warum|wann|wo|welche\w*|comment|pourquoi|quel\w*|quand|c.mo|cu.l|por qu.|cu.ndo|d.nde|come|quale|perch.)',
    '^(qu. (tal|pedido)|qual)',
  ]

patterns:
  requests: [
    '\bbestätigen\b', '\bconfirmez\b|\b(de|veuillez) confirmer\b', '\bper favore,? conferm', '\bpor favor,? confirm[ae]\b',
    '请确认|請確認', '確認してください|ですか|ますか',
  ]
