package checker

// JudgeInRounds is Judge with rounds of so many lines.
var JudgeInRounds = judge
