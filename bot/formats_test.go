package bot_test

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/cloudfake"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/postgres"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/provider/vm"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// testdata has a database of each released format, and what its version read from it. Those files never change.
// ".ci/live postgres" takes the ones for PostgreSQL.

var newFormat = flag.Int("new-format", 0, "write the database of this format to testdata")

// contents is what storage gives of a database.
type contents struct {
	At        time.Time
	Requests  []storage.Request
	Incidents []storage.Incident
	Limits    []storage.StatedLimit
	Watches   []storage.Watch
	Endings   []kube.Record
	Room      [][]quota.Point
	Cursor    string
	Comments  []storage.Comment
}

func endingsOf(tx *storage.Tx, job storage.JobKey) ([]kube.Record, error) {
	bodies, err := tx.Endings("cluster", job)
	if err != nil {
		return nil, err
	}
	records := make([]kube.Record, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal(body, &records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func contentsOf(t *testing.T, r *rig.Rig) []byte {
	c := contents{At: r.Now}
	history, err := r.Desk.Store.History(t.Context(), "cluster", storage.KeepHistory)
	r.Must(errors.Join(err, r.Desk.Store.View(t.Context(), func(tx *storage.Tx) error {
		var errs [7]error
		var commented storage.Request
		commented, errs[6] = tx.Request(4)
		c.Comments = commented.Comments
		c.Requests, errs[0] = tx.RecentRequests(100)
		c.Incidents, errs[1] = tx.OpenIncidents()
		c.Limits, errs[2] = tx.StatedLimits("ci")
		c.Watches, errs[3] = tx.Watches()
		c.Endings, errs[4] = endingsOf(tx, storage.JobKey{Kind: "Job", Scope: "team", Name: "hungry"})
		c.Cursor, errs[5] = tx.Cursor("example")
		return errors.Join(errs[:]...)
	})))
	c.Room = history.Roomiest(quota.Memory, nil, func(p quota.Profile) bool { return p.ID == "a" }).Stretches()
	text, err := json.Marshal(c)
	r.Must(err)
	return text
}

// lacking names what was read then and is not now. A later version may add fields.
func lacking(path string, then, now any) (lost []string) {
	switch old := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range old {
			lost = append(lost, lacking(path+"."+key, value, fields[key])...)
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(old) {
			return []string{fmt.Sprintf("%s has %d items, and had %d", path, len(items), len(old))}
		}
		for i := range old {
			lost = append(lost, lacking(fmt.Sprint(path, ".", i), old[i], items[i])...)
		}
	default:
		if !reflect.DeepEqual(then, now) {
			return []string{fmt.Sprintf("%s is %v, and was %v", path, now, then)}
		}
	}
	return lost
}

func unzipped(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

func copyOf(ctx context.Context, database string) ([]byte, error) {
	if storage.IsPostgres(database) {
		return postgres.Dump(ctx, database)
	} else if err := storage.Backup(ctx, database, database+".copy"); err != nil {
		return nil, err
	}
	return os.ReadFile(database + ".copy")
}

func restore(ctx context.Context, database string, copied []byte) error {
	if storage.IsPostgres(database) {
		return postgres.Restore(ctx, database, copied)
	}
	return os.WriteFile(database, copied, 0o600)
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	migrations, _ := filepath.Glob("../storage/migrations/*.sql")
	for format := 1; format <= max(len(migrations), 1); format++ {
		r := rig.New(t)
		old, name := postgres.Or(t, r.Path("old.db")), fmt.Sprint("testdata/format-", format, ".sqlite")
		if storage.IsPostgres(old) {
			name = fmt.Sprint("testdata/format-", format, ".postgres")
		}
		if format == *newFormat {
			t.Run("writing", func(t *testing.T) { writeFormat(t, name) })
		}
		database, err := unzipped(name + ".gz")
		r.Must(errors.Join(err, restore(t.Context(), old, database)))
		goesOnWhole(t, r, old, name)
	}
}

// goesOnWhole holds a database against what its own version read from it, which is in NAME.json.
func goesOnWhole(t *testing.T, r *rig.Rig, database, name string) {
	expected, err := os.ReadFile(name + ".json")
	var then, now any
	var saved struct{ At time.Time }
	r.Must(errors.Join(err, json.Unmarshal(expected, &then), json.Unmarshal(expected, &saved)))
	r.Now = saved.At
	r.Desk.Store, err = storage.Open(t.Context(), storage.Options{Path: database, Now: func() time.Time { return r.Now }})
	r.Must(err)
	defer r.Desk.Store.Close()
	r.Must(json.Unmarshal(contentsOf(t, r), &now))
	if lost := lacking(name, then, now); len(lost) > 0 {
		t.Error(strings.Join(lost, "\n"))
	}

	// What it had in hand goes on: an unsent answer, an unanswered command, a review, and knowing a repeat.
	r.Must(r.Desk.BindRequesters(t.Context()))
	r.Must(r.Settle(t.Context()))
	r.Has(r.Chat.Text("answer/1"), "R1", "R2")
	r.Has(r.Chat.Text("answer/2"), "R2", "an example of a reason")
	reply, err := r.Try("cleo", "approve R4")
	r.Must(err)
	r.Has(reply, "R4 is approved")
	if added, err := r.Ingest(t.Context(), cores(15_990, 22)); err != nil || added != 2 {
		t.Errorf("%d of the events were new: %v", added, err)
	}
}

// writeFormat plays a little of everything, with paths that are the same on every machine.
func writeFormat(t *testing.T, name string) {
	name, err := filepath.Abs(name)
	w := newWorld(t)
	t.Chdir(w.Dir)
	folders := folder.Folders{Patches: "patches", Tickets: "tickets"}
	w.Desk.Sources[0].Reader, w.Desk.Forge, w.Desk.Tracker, w.Desk.Sources[1].Files = w.Rig.Dump("ci"), folders, folders, nil

	_, pod := w.job("hungry", "1Gi", "a")
	kubedump.Kill(pod, "OOMKilled", w.Now)
	w.cluster.Apply(pod)
	w.job("big", "7Gi", "")
	w.Say("ana", "watch big")
	w.Wait(11 * time.Minute)
	w.Send(cores(0, 16_000)) // enough for their ids to be filed
	w.Send(cores(16_000, 10))
	w.Say("ben", "approve R1")
	w.Say("ana", "request team memory=10Gi an example of a reason")
	w.Say("ben", "revise R2 memory=9Gi")
	w.Say("ana", "approve R2 rev=2")
	w.Say("ana", "request ml/gpu-1 max=4")
	w.Say("ben", "deny R3 an example of a refusal")
	w.Say("ana", "request ml/gpu-1 max=5")
	w.Send([]platform.Report{{ID: "alarm", Source: "ci", Metric: "CPUS", Region: "us-west1", Text: "an example of an alarm", Alarm: storage.Firing}})
	w.Say("ben", "mute I2 2h an example of a mute's reason")
	w.Say("ben", "comment R4 an example of a comment")

	asked := storage.Incoming{Key: "1", From: "ana", Place: storage.Place{Destination: "ops"}, Text: "requests"}
	w.Chat.SetDown(true)
	w.Must(w.Receive(t.Context(), asked))
	_ = w.Settle(t.Context()) // the answer stays unsent
	asked.Key, asked.Text = "2", "show R2"
	w.Must(errors.Join(err, w.Receive(t.Context(), asked), w.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error { return tx.SetCursor("example", "a position") })))
	copied, err := copyOf(t.Context(), w.Database)
	w.Must(err)
	file, err := os.OpenFile(name+".gz", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	w.Must(err)
	zipped := gzip.NewWriter(file)
	_, err = zipped.Write(copied)
	w.Must(errors.Join(err, zipped.Close(), file.Close()))
	w.Must(os.WriteFile(name+".json", append(contentsOf(t, w.Rig), '\n'), 0o600))
}

// formatOneAfter opens the database of format 1, once some statements have changed it.
func formatOneAfter(t *testing.T, statements string) *rig.Rig {
	r := rig.New(t)
	old := postgres.Or(t, r.Path("old.db"))
	fixture := "testdata/format-1.sqlite.gz"
	open := storage.OpenSQLite
	if storage.IsPostgres(old) {
		fixture = "testdata/format-1.postgres.gz"
		open = func(url string) (*sql.DB, error) { return sql.Open("pgx", url) }
	}
	database, err := unzipped(fixture)
	r.Must(err)
	r.Must(restore(t.Context(), old, database))
	db, err := open(old)
	r.Must(err)
	_, err = db.ExecContext(t.Context(), statements)
	r.Must(err)
	r.Must(db.Close())

	store, err := storage.Open(t.Context(), storage.Options{Path: old})
	r.Must(err)
	t.Cleanup(func() { r.Must(store.Close()) })
	r.Desk.Store = store
	return r
}

func firstRequest(t *testing.T, r *rig.Rig) storage.Request {
	request, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(1) })
	r.Must(err)
	return request
}

func TestSettingsOfFormatOneKeepTheirWords(t *testing.T) {
	r := formatOneAfter(t, `UPDATE revisions SET body = '{"number":1,"subject":"group_a","changes":[{"kind":"setting",`+
		`"scope":"","name":"DEFRAG_INTERVAL","rule":"central-manager","old":0,"new":0,"to":"300"}]}' WHERE request = 1`)
	card, err := r.Try("ben", "show R1")
	r.Must(err)
	r.Has(card, "drain machines to make room for large jobs", "On the central manager: `DEFRAG_INTERVAL = 300`")
}

func TestAToolforgePatchOfFormatOneKeepsItsStyle(t *testing.T) {
	r := formatOneAfter(t, `UPDATE revisions SET body = '{"number":1,"reason":"\"toolforge\":true","patch":{"toolforge":true}}' WHERE request = 1`)
	rev := firstRequest(t, r).Revision
	want := storage.Style{Title: "maintain-kubeusers: {summary}", Trailers: []string{"Bug: {ticket}"}, TicketKey: "version"}
	if !reflect.DeepEqual(rev.Patch.Style, want) || rev.Reason != `"toolforge":true` {
		t.Errorf("its style is %+v, and its reason %s", rev.Patch.Style, rev.Reason)
	}
}

func TestTheNotesOfFormatOneBecomeCaveats(t *testing.T) {
	r := formatOneAfter(t, `INSERT INTO steps (request, number, at, person, action, revision, note) VALUES
		(1, 11, 0, '', 'merged', 1, ''), (1, 12, 0, '', 'merged', 1, 'a note'), (1, 13, 0, '', 'live', 1, 'a note'), (1, 14, 0, '', 'delayed', 1, 'a note')`)
	steps := firstRequest(t, r).Steps
	var got []storage.Caveat
	for _, step := range steps[len(steps)-4:] {
		got = append(got, step.Caveat)
	}
	if want := []storage.Caveat{"", storage.ValuesMissing, storage.EffectAwaited, ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAzuresQuotasOfFormatOneGetTheirNewNames(t *testing.T) {
	r := formatOneAfter(t, `UPDATE incidents SET resource = 'Total Regional Cores' WHERE id = 1; UPDATE incidents SET resource = 'standardFSv2Family Cores' WHERE id = 2`)
	for i, want := range []quota.Resource{"cores", "standardFSv2Family"} {
		incident, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(storage.IncidentID(i + 1)) })
		if err != nil || incident.Resource != want {
			t.Errorf("got %q and %v, want %q", incident.Resource, err, want)
		}
	}
}

func TestAnOpenIncidentOnAWSOfFormatOneGoesOnUnderItsQuotasCode(t *testing.T) {
	const said = "Error calling AWS API: Max spot instance count exceeded"
	r := formatOneAfter(t, `INSERT INTO incidents (id, source, scope, owner, cause, resource, example, first_at, last_at, counted_at)
			VALUES (90, 'ci', 'example-aws', '', 'over-quota', 'AWS spot machines', '`+said+`', 1, 1, 1);
		INSERT INTO incident_lines (incident, region, subject, errors, stated_at) VALUES (90, 'us-east-1', 'web/metal', 5, 0);
		INSERT INTO mutes VALUES ('ci', 'example-aws', '', 'over-quota', 'AWS spot machines', 9000000000000, 'ben')`)
	f := r.Deploy()
	metal := taskcluster.Machine{Region: "us-east-1", Slots: 1, VM: vm.Machine{Cloud: quota.AWS, Type: "m5d.metal", Spot: true}}
	f.Pools = append(f.Pools, taskcluster.Definition{ID: "web/metal", Provider: "example-aws", Max: 50, Machines: []taskcluster.Machine{metal}, Load: &quota.Load{}})
	r.ConnectAWS(limitIn("us-east-1", standardSpot, 1000, 960))
	f.Report("web/metal", cloudfake.Error{Kind: "creation-error", Text: said, Extra: `{"config": {"region": "us-east-1"}}`})
	r.Must(r.Desk.Collect(t.Context(), r.Desk.Sources[0]))

	incident, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(90) })
	r.Must(err)
	if incident.Resource != standardSpot || string(incident.Scope) != account || incident.Errors() != 6 || incident.MutedBy != "ben" || !incident.ResolvedAt.IsZero() {
		t.Errorf("got %+v", incident)
	}
}

func TestABackupOfEveryFormatIsRestoredWhole(t *testing.T) {
	backups, _ := filepath.Glob("testdata/format-*.sqlite.gz")
	for _, zipped := range backups {
		r := rig.New(t)
		backup, database := r.Path("backup.db"), postgres.Or(t, r.Path("new.db"))
		content, err := unzipped(zipped)
		r.Must(errors.Join(err, os.WriteFile(backup, content, 0o600)))
		_, err = storage.Restore(t.Context(), backup, database)
		r.Must(err)
		if _, err := storage.Restore(t.Context(), backup, database); !strings.Contains(fmt.Sprint(err), "is not empty") {
			t.Errorf("a second restore gives %v", err)
		}
		if r.Read("backup.db") != string(content) {
			t.Error("the backup was changed")
		}
		goesOnWhole(t, r, database, strings.TrimSuffix(zipped, ".gz"))
	}
}
