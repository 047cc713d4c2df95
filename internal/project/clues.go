package project

import (
	"slices"
	"strings"
)

// A clue is one reason to take a candidate for the operator's.
type clue[T any] struct {
	weight int
	// says completes "This was chosen because".
	says string
	fits func(T) bool
}

// weigh returns the index of the candidate that the clues single out, and why, or -1 where they are split or silent.
// Against each rival, the clues that only the winner has must weigh twice those that only the rival has.
func weigh[T any](candidates []T, clues []clue[T]) (index int, evidence string) {
	lead := func(a, b T) (weight int) {
		for _, c := range clues {
			if c.fits(a) && !c.fits(b) {
				weight += c.weight
			}
		}
		return weight
	}
	for i, candidate := range candidates {
		rivals := slices.Delete(slices.Clone(candidates), i, i+1)
		if slices.ContainsFunc(rivals, func(rival T) bool { return lead(candidate, rival) < max(1, 2*lead(rival, candidate)) }) {
			continue
		}
		return i, reasons(candidate, candidates, clues)
	}
	return -1, ""
}

// reasons lists the clues that tell a candidate from at least one of the others.
func reasons[T any](candidate T, all []T, clues []clue[T]) string {
	var says []string
	for _, c := range clues {
		if c.fits(candidate) && slices.ContainsFunc(all, func(other T) bool { return !c.fits(other) }) {
			says = append(says, c.says)
		}
	}
	return strings.Join(says, ", and ")
}

// only returns the index of the one item that passes the first test that exactly one passes, or -1.
func only[T any](items []T, tests ...func(T) bool) int {
	for _, test := range tests {
		if i := slices.IndexFunc(items, test); i >= 0 && !slices.ContainsFunc(items[i+1:], test) {
			return i
		}
	}
	return -1
}
