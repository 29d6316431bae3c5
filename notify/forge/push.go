package forge

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/quotabot/quotabot/notify"
)

// The REST APIs can force a branch to a commit, but not on the condition that it still stands where we saw it, so a
// person's push could be lost. Git's own protocol has that condition, and is the same on every site: see "Reference
// Update Request" in gitprotocol-pack(5). The commit is on the site already, so the push carries no objects.

// Git is where a repository takes pushes over HTTP.
type Git struct {
	Client         *http.Client
	URL            string // as for "git clone"
	User, Password string
}

// emptyPack is in hexadecimal: "PACK", version 2, no objects, and the SHA-1 of those 12 bytes.
const emptyPack = "5041434b" + "00000002" + "00000000" + "029d08823bd8a8eab510ad6ac75c823cfd3ed31e"

// noCommit as a branch's new commit deletes the branch.
const noCommit = "0000000000000000000000000000000000000000"

// move reports whether the site says that it has moved the branch.
func (g Git) move(ctx context.Context, m notify.Move) (bool, error) {
	const longestReport = 64 << 10
	if len(m.To) != len(noCommit) { // a repository with SHA-256 ids
		return false, nil
	}
	pack, err := hex.DecodeString(emptyPack)
	if err != nil {
		return false, err
	}
	update := packetLine(fmt.Sprintf("%s %s refs/heads/%s\x00 report-status", m.From, m.To, m.Branch))
	deletion := packetLine(fmt.Sprintf("%s %s refs/heads/%s", m.To, noCommit, m.Spare))
	body := strings.NewReader(update + deletion + "0000" + string(pack))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+"/git-receive-pack", body)
	if err != nil {
		return false, err
	}
	request.SetBasicAuth(g.User, g.Password)
	request.Header.Set("Content-Type", "application/x-git-receive-pack-request")
	request.Header.Set("Accept", "application/x-git-receive-pack-result")
	response, err := g.Client.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	report, err := io.ReadAll(io.LimitReader(response.Body, longestReport))
	return bytes.Contains(report, []byte(packetLine("ok refs/heads/"+m.Branch+"\n"))), err
}

// packetLine starts with its own length.
func packetLine(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
