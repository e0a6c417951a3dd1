# A few words of languages that have no file of their own. english.yaml says what each list is for.

phrases:
  agrees: [oui]

patterns:
  requests: [
    '\bbestätigen\b', '\bconfirmez\b|\b(de|veuillez) confirmer\b', '\bper favore,? conferm', '\bpor favor,? confirm[ae]\b',
    '请确认|請確認', '確認してください|ですか|ますか',
  ]
