package embedded

var FindProgram = findProgram
