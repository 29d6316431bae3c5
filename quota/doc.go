// Package quota is the arithmetic that every platform shares: whether a job fits, how large it may be, how many
// machines a cloud quota allows, who holds a quota, and how often there was room in the past.
//
// It does no I/O, reads no clock and counts in integers, so the same input always gives the same answer, in any
// order. Sub-packages translate one platform each into these terms.
package quota
