//go:build live && goolm

package main

import (
	"fmt"
	"os"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/cryptohelper"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/fixtures/demo"
)

// realHomeserver returns what ".ci/live matrix" has set up: a homeserver, and the program with and without encryption.
func realHomeserver(t *testing.T) (url, binary, plainBinary string) {
	t.Helper()
	url, binary, plainBinary = os.Getenv("MATRIX_URL"), os.Getenv("QUOTABOT_BINARY"), os.Getenv("QUOTABOT_PLAIN_BINARY")
	if url == "" || binary == "" || plainBinary == "" {
		t.Fatal("run this through .ci/live matrix")
	}
	return url, binary, plainBinary
}

func TestARealHomeserver(t *testing.T) {
	url, binary, plainBinary := realHomeserver(t)
	for name, h := range map[string]homeserver{"plain": {url: url}, "encrypted": {url, equip}} {
		t.Run(name, func(t *testing.T) {
			contract(t, binary, func(t *testing.T) chat { return newMatrix(t, h) })
			onlyMatrix(t, binary, h)
			t.Run("killed in the middle", func(t *testing.T) {
				c := newMatrix(t, h)
				killed(newScene(t, binary, "", c).start(), c)
			})
		})
	}
	t.Run("a build without encryption", func(t *testing.T) { withoutEncryption(t, plainBinary, homeserver{url: url}) })
	t.Run("check", func(t *testing.T) { checkMatrix(t, homeserver{url: url}) })
	t.Run("cross-signing", func(t *testing.T) { crossSigning(t, binary, url) })
}

// killed goes from event to patch with a crash in it, and a question and an approval while the bot is down.
func killed(s *scene, c *matrixChat) {
	s.post(demo.Errors("ml/gpu-4", gpus, 128, 0, 500))
	card := s.shows(ops, "R1 is waiting for review: lower maxCapacity of 3 pools")
	s.settle()
	s.kill()
	s.say("ana", ops, card.Thread, "why is ml/gpu-4-300gb stuck?", toTheBot)
	s.approve("ben", ops, card)
	s.start().shows(ops, "R1 is approved and written")
	s.shows(ops, "ml/gpu-4-300gb is waiting")
	s.shows(ops, "I1 in ci-workers", "R1 is approved and opened")
	s.settle()
	s.equal("patches", len(s.patches()), 1)
	s.hasMessages(proposalMessages+3, ops) // with two answers and the outcome
	if c.equip == nil {
		// By the server's own push rules, only the new incident and the card have notified anyone. It applies them in
		// the background, and so late when it is busy.
		eventually(s.t, func() (bool, string) { return notificationsFromBot(s, c) >= 2, "too few notifications" })
		s.equal("notifications", notificationsFromBot(s, c), 2)
	}
}

func notificationsFromBot(s *scene, c *matrixChat) int {
	var got struct {
		Notifications []struct{ Event struct{ Sender id.UserID } }
	}
	_, err := c.users["cleo"].MakeRequest(s.t.Context(), "GET", c.users["cleo"].BuildClientURL("v3", "notifications"), nil, &got)
	must(s.t, err)
	fromBot := 0
	for _, n := range got.Notifications {
		if n.Event.Sender == c.users["bot"].UserID {
			fromBot++
		}
	}
	return fromBot
}

func crossSigning(t *testing.T, binary, url string) {
	c := newMatrix(t, homeserver{url, equip})
	// An admin logs in as the bot in a client of their own, and sets up recovery.
	admin, err := mautrix.NewClient(url, "", "")
	must(t, err)
	_, err = admin.Login(t.Context(), &mautrix.ReqLogin{
		Type: mautrix.AuthTypePassword, Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: c.id("bot")}, Password: matrixPassword, StoreCredentials: true,
	})
	must(t, err)
	equip(t, admin)
	key, _, err := admin.Crypto.(*cryptohelper.CryptoHelper).Machine().GenerateAndUploadCrossSigningKeysWithPassword(t.Context(), matrixPassword, "")
	must(t, err)

	s := newScene(t, binary, "", c).start()
	s.checks(0, "is not cross-signed, so strict clients")
	s.stop()
	s.reconfigure("matrix: {homeserver", fmt.Sprintf("matrix: {recovery_key: %q, homeserver", key))
	s.start().ask("ana", help, "why big-job", "big-job is waiting")
	s.checks(0, "is cross-signed")
}
