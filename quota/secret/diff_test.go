package secret_test

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota/secret"
)

func TestADiffKeepsItsEditsAndLosesTheSecretsBesideThem(t *testing.T) {
	const head = "--- a/v.yaml\n+++ b/v.yaml\n@@ -1,4 +1,4 @@\n   team-a:\n     secretName: example\n"
	const edits = "-    secrets: \"10\"\n+    secrets: \"20\"\n-    count/secrets: 5\n+    count/secrets: 8\n"
	if got := secret.MaskDiff(head + edits); got != head+edits {
		t.Errorf("a diff without secrets became:\n%s", got)
	}
	keyBody := "       " + strings.Repeat("MIIEvQ", 10) + "\n"
	for _, beside := range []string{
		"     dbPassword: hunter2\r\n",
		"     passphrase: an example of four words\n",
		" api_token = \"example-1\"\n",
		"     - name: DB_PASSWORD\n       value: hunter2\n",
		"     password: |\n       hunter2\n",
		keyBody + keyBody,
	} {
		if got, want := secret.MaskDiff(head+edits+beside), head+edits+" [masked]\n"; got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
	if got := secret.MaskDiff(head + "+  a: {memory: 12Gi, password: hunter2}\n"); got != head+"+  a: {memory: 12Gi, password: [masked]}\n" {
		t.Errorf("an edited line became:\n%s", got)
	}
}
