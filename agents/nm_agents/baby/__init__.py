"""The baby: learns to talk by trying phrases and remembering what they draw."""
