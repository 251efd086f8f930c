package main

var events = "a test file's names count too"
