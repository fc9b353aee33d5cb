package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// A planReport prints the rows of APPLY, which are action, kind, name and detail.
type planReport struct {
	out io.Writer
	// counts has the number of rows of each action.
	counts map[string]int
}

// outcomes lists the actions in the order of the summary, with the words for one that is planned and one that is done.
var outcomes = []struct{ action, planned, done string }{
	{"create", "to create", "created"},
	{"change", "to change", "changed"},
	{"rebuild", "to rebuild", "rebuilt"},
	{"drop", "to drop", "dropped"},
	{"refuse", "refused", "refused"},
	{"keep", "kept", "kept"},
}

// add prints one row. What is kept is only counted, unless there is something to say of it.
func (r *planReport) add(row [][]byte) error {
	action, kind, name, detail := string(row[0]), row[1], row[2], string(row[3])
	r.counts[action]++
	if action == "keep" && detail == "" {
		return nil
	}
	text := fmt.Sprintf("%-8s%s %s\n", action, kind, name)
	for line := range strings.Lines(detail) {
		text += "          " + strings.TrimSuffix(line, "\n") + "\n"
	}
	_, err := io.WriteString(r.out, text)
	return err
}

// finish prints the summary, and returns the error that gives the command its exit status.
func (r *planReport) finish(planOnly bool) error {
	var parts []string
	changes := false
	for _, o := range outcomes {
		count := r.counts[o.action]
		if count == 0 {
			continue
		}
		words := o.done
		if planOnly {
			words = o.planned
		}
		parts = append(parts, fmt.Sprint(count, " ", words))
		changes = changes || o.action != "keep"
	}
	summary := "No changes: the server agrees with the files."
	switch {
	case changes && planOnly:
		summary = "Plan: " + strings.Join(parts, ", ") + "."
	case changes:
		summary = "Applied: " + strings.Join(parts, ", ") + "."
	}
	_, err := fmt.Fprintln(r.out, summary)
	switch {
	case err != nil:
		return err
	case r.counts["refuse"] > 0:
		return errors.New("the plan cannot be applied")
	case changes && planOnly:
		return errChanges
	}
	return nil
}
