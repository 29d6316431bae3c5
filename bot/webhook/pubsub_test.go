package webhook

import "testing"

func FuzzALogEntryIsCutToSize(f *testing.F) {
	f.Add([]byte(`{"insertId": "1", "logName": "example", "resource": {"labels": {"zone": "us-west1-a"}}, "textPayload": "Quota 'CPUS' exceeded. Limit: 24.0 in region us-west1."}`))
	f.Add([]byte(`{"message": {"data": "e30="}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		reports, _ := readPush("ci", body)
		for _, r := range reports {
			if r.ID == "" || r.Text == "" || max(len(r.ID), len(r.Project), len(r.Region)) > longestName || len(r.Text) > longestText {
				t.Errorf("got %+v", r)
			}
		}
	})
}
