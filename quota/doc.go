// Package quota is the arithmetic that every platform shares:
//
//   - [Trial] says whether a job fits, and at which walls it stops; [Raise] gives the limits that would let it through.
//   - [Cloud] has pools of machines and their quotas: each pool's [Ceiling], and who holds a [SharedQuota].
//   - [Split] shares a quota out by demand.
//   - [History] replays a job against past samples of free room.
//
// An [Amount] is a whole number in its resource's [Unit]: bytes, thousandths of a core, or ones.
//
// It does no I/O, reads no clock and counts in integers, so the same input always gives the same answer, in any
// order. Sub-packages translate one platform each into these terms.
package quota
