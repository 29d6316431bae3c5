package notify

import "testing"

func TestADiffIsShownWithoutTheSecretsBesideItsEdit(t *testing.T) {
	const edits = "-    secrets: \"10\"\n+    secrets: \"20\"\n-    count/secrets: 5\n+    count/secrets: 8\n+    memory: 12Gi\n"
	for diff, want := range map[string]string{
		edits:                                       edits,
		"     dbPassword: hunter2\r\n" + edits:      "     dbPassword: [masked]\r\n" + edits,
		" api_token = \"example-1\"\n" + edits:      " api_token = \"[masked]\"\n" + edits,
		"+  a: {memory: 12Gi, password: hunter2}\n": "+  a: {memory: 12Gi, password: [masked]}\n",
	} {
		if got := shownDiff(diff); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}
