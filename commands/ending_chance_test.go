package commands_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// chain is a random history of one limit, in which every request is approved and rolled out. Only an undo waits in review.
type chain struct {
	*rig.Rig
	t       *testing.T
	dice    *rand.Rand
	said    []string
	forGood []quota.Amount // the values that were approved without an end, oldest first
	undone  bool
}

func TestNoValueOutlivesItsTerm(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &chain{Rig: rig.New(t), t: t, dice: rand.New(rand.NewPCG(seed, 0)), forGood: []quota.Amount{16}} //nolint:gosec // it must repeat
			for range 6 {
				c.ask(c.anyLine())
				c.waitDays(c.dice.IntN(2))
			}
			c.waitDays(30)

			allowed := c.forGood
			if !c.undone {
				allowed = allowed[len(allowed)-1:]
			}
			if !slices.ContainsFunc(allowed, c.isInFile) {
				t.Errorf("want one of %v after:\n%s\nThe file is:\n%s", allowed, strings.Join(c.said, "\n"), c.Read(teamFile))
			}
		})
	}
}

func (c *chain) isInFile(value quota.Amount) bool {
	return strings.Contains(c.Read(teamFile), fmt.Sprintf(`pods: "%d"`, value))
}

func (c *chain) anyLine() string {
	value := []int{16, 20, 30, 40}[c.dice.IntN(4)]
	term := []string{"for=1d", "for=3d", "for=5d", "for=ever"}[c.dice.IntN(4)]
	earlier := storage.RequestID(1 + c.dice.IntN(len(allRequests(c.t, c.Rig))+1))
	switch c.dice.IntN(6) {
	case 0, 1:
		return fmt.Sprintf("undo %s", earlier)
	case 2:
		return fmt.Sprintf("request %s %s", earlier, term)
	default:
		return fmt.Sprintf("request team-example pods=%d %s", value, term)
	}
}

// ask has a line approved and rolled out, unless the bot refuses it.
func (c *chain) ask(line string) {
	before := len(allRequests(c.t, c.Rig))
	_, err := c.Try("ana", line)
	requests := allRequests(c.t, c.Rig)
	if err != nil || len(requests) == before {
		return
	}
	r := requests[before]
	c.said = append(c.said, fmt.Sprintf("%s: %s (%d to %d)", r.ID, line, r.Revision.Changes[0].Old, r.Revision.Changes[0].New))
	if r.Revision.Sequel.Kind == storage.Undo {
		c.waitDays(c.dice.IntN(3))
	}
	if _, err := c.Try("ben", "approve "+r.ID.String()); err != nil {
		return
	}
	c.Wait(time.Minute)
	c.rollOutAll()
	switch {
	case r.Revision.Sequel.Kind == storage.Undo:
		c.undone = true
	case r.Revision.Term.IsZero():
		c.forGood = append(c.forGood, r.Revision.Changes[0].New)
	}
}

func (c *chain) waitDays(days int) {
	c.Wait(time.Minute)
	for range days {
		c.said = append(c.said, "a day passes")
		c.Wait(day)
		c.rollOutAll()
	}
}

func (c *chain) rollOutAll() {
	for range 10 {
		requests := allRequests(c.t, c.Rig)
		i := slices.IndexFunc(requests, func(r storage.Request) bool { return r.State == storage.Opened })
		if i < 0 {
			return
		}
		c.said = append(c.said, fmt.Sprintf("%s is rolled out at %d", requests[i].ID, requests[i].Revision.Changes[0].New))
		c.RollOut(requests[i].ID)
		c.Wait(time.Minute)
	}
	c.t.Fatalf("a request stays open after:\n%s", strings.Join(c.said, "\n"))
}
