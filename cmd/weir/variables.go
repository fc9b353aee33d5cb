package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/weirdb/weir/sql/parser"
)

// variables holds the values of a script's variables, by name.
type variables map[string]string

// variableFlags holds what each -v was given. They are checked only in values, since a flag's own error would repeat a secret.
type variableFlags []string

func (f *variableFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP((*[]string)(f), "variable", "v", nil,
		"`NAME=VALUE` for :NAME, :'NAME' and :\"NAME\" in the SQL; NAME alone takes its value from the environment")
}

func (f *variableFlags) values() (variables, error) {
	values := variables{}
	for _, assignment := range *f {
		name, value, given := strings.Cut(assignment, "=")
		if !parser.IsVariableName(name) {
			return nil, errors.New("-v takes NAME=VALUE, where NAME is made of letters, digits and underscores")
		}
		if !given {
			value, given = os.LookupEnv(name)
		}
		if !given {
			return nil, fmt.Errorf("-v %s has no value, and the environment has no variable of that name", name)
		}
		if !utf8.ValidString(value) {
			return nil, fmt.Errorf("the value of -v %s is not UTF-8 text", name)
		}
		values[name] = value
	}
	return values, nil
}
