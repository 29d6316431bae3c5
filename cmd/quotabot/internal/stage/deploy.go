package stage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// deploy plays the admin who merges the patch of an opened request, and rolls it out.
func (st *Stage) deploy(ctx context.Context, id string) error {
	opened, err := storage.Read(ctx, st.bot.Desk.Store, (*storage.Tx).OpenRequests)
	if err != nil {
		return err
	}
	opened = slices.DeleteFunc(opened, func(r storage.Request) bool { return r.State != storage.Opened })
	i := slices.IndexFunc(opened, func(r storage.Request) bool { return strings.EqualFold(r.ID.String(), id) })
	if i < 0 {
		return st.chat.Reply(notify.Failure(errors.New(`name a request that is approved and opened, as in "deploy R1"; "requests" lists them`)))
	}
	r := opened[i]
	if r.Revision.Patch != nil {
		err = demo.Merge(st.dir, *r.Revision.Patch)
	}
	if err == nil {
		err = demo.RollOut(st.dir, r.Source, r.Revision.Changes)
	}
	if err != nil {
		return st.chat.Reply(notify.Failure(err))
	}
	if err := st.narrate("An admin merges and deploys " + r.ID.String() + "."); err != nil {
		return err
	}
	// The bot sees the merge at one look, and the new values at the next.
	return errors.Join(st.wait(ctx, 0), st.wait(ctx, 0))
}
