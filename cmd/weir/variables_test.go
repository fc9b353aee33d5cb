package main

import "testing"

func TestRunWithVariables(t *testing.T) {
	t.Setenv("greeting", "it's\na \\")
	const script = "SELECT :n + 1 AS :\"name\", :'greeting' AS g, ':n' AS s, (ARRAY[1, 2, 3])[2:3]::text AS a;"
	expect(t, weir(t, script, "run", "-", "--format=json", "-v", "n=1", "-v", "n=4", "-v", "name=A, b=", "-v", "greeting"),
		`{"A, b=":5,"g":"it's\na \\","s":":n","a":"{2,3}"}`+"\n")
	expect(t, weir(t, "SELECT :'greeting';\nSELECT :'day'", "run", "-", "-v", "greeting"),
		"standard input:2: variable \"day\" has no value\nHINT: Give it one with -v day=VALUE.")
	expect(t, weir(t, script, "run", "-", "-v", "a b=hunter2"), "-v takes NAME=VALUE, where NAME is made of letters, digits and underscores")
	expect(t, weir(t, script, "run", "-", "-v", "not_set_anywhere"), "-v not_set_anywhere has no value, and the environment has no variable of that name")
}
