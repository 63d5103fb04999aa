"""ProbQA: learns which questions to ask, from nothing but played quizzes."""
