package main

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestVersion(t *testing.T) {
	got := weir(t, "", "version")
	if !regexp.MustCompile(`^weir \S+ go1\.\S+ \w+/\w+\n$`).MatchString(got) {
		t.Errorf("the version is %q", got)
	}
	expect(t, weir(t, "", "--version"), got)
}

func TestHelpExamplesAreValid(t *testing.T) {
	invocation := regexp.MustCompile(`\bweir ([^#|)>\n]+)`)
	for _, cmd := range append(newRoot().Commands(), newRoot()) {
		examples := invocation.FindAllStringSubmatch(cmd.Example, -1)
		if len(examples) == 0 && cmd.Name() != "version" {
			t.Errorf("%s has no example", cmd.Name())
		}
		for _, example := range examples {
			root := newRoot()
			root.InitDefaultCompletionCmd()
			found, rest, err := root.Find(strings.Fields(example[1]))
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	}
}

func TestCompletion(t *testing.T) {
	for words, want := range map[string]string{
		"se":             "serve\n:4\n",
		"serve --wor":    "--workers\n:4\n",
		"serve --data ":  ":16\n",
		"run --format ":  "csv\njson\ntable\n:4\n",
		"run ":           "sql\n:8\n",
		"demo --memory ": ":4\n",
	} {
		got, _, _ := strings.Cut(weir(t, "", append([]string{"__completeNoDesc"}, strings.Split(words, " ")...)...), "Completion ended")
		expect(t, got, want)
	}
}

func TestMistakesPointToTheHelp(t *testing.T) {
	expect(t, weir(t, "", "run"), "expected one argument, as in weir run FILE.sql [flags]; see weir run --help")
	expect(t, weir(t, "", "serve", "--port", "1"), "unknown flag: --port; see weir serve --help")
}

func TestImportReadsADumpThatPowerShellSaved(t *testing.T) {
	const dump = "CREATE TABLE shop.a (\r\n  id int PRIMARY KEY\r\n);\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(dump)
	if err != nil {
		t.Fatal(err)
	}
	if got := weir(t, utf16, "import-mysql-schema", "-", "--brokers=b", "--topic-prefix=p"); !strings.Contains(got, "topic = 'p.shop.a'") {
		t.Errorf("got %s", got)
	}
}
