package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/api/idtoken"
	"google.golang.org/api/option"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/storage"
)

// PushOptions say who may push a source's log entries.
type PushOptions struct {
	Audience, ServiceAccount string
	CertsURL                 string // stands in for the address of Google's public keys
}

// Push checks the tokens of one Pub/Sub subscription.
type Push struct {
	PushOptions
	validator  *idtoken.Validator
	complaints *rate.Sometimes // of messages that cannot be read
}

// NewPush contacts nothing yet, and needs no credentials.
func NewPush(ctx context.Context, o PushOptions) (*Push, error) {
	if o.Audience == "" || !strings.Contains(o.ServiceAccount, "@") {
		return nil, errors.New("it needs the subscription's audience, and under service_account the address of the account that signs its tokens")
	}
	client := &http.Client{Timeout: 10 * time.Second}
	if o.CertsURL != "" {
		address, err := url.Parse(o.CertsURL)
		if err != nil || address.Host == "" {
			return nil, errors.New("certs_url must be an address; leave it out for Google's own")
		}
		client.Transport = (*redirected)(address)
	}
	validator, err := idtoken.NewValidator(ctx, option.WithHTTPClient(client))
	return &Push{o, validator, &rate.Sometimes{Interval: time.Minute}}, err
}

type redirected url.URL

func (to *redirected) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL = (*url.URL)(to)
	r.Host = to.Host
	return http.DefaultTransport.RoundTrip(r)
}

// check goes by the account too: Google signs a token with any audience for anyone.
func (p *Push) check(ctx context.Context, token string) error {
	claims, err := idtoken.ParsePayload(token)
	if err != nil {
		return errors.New("there is no token; turn on the subscription's authentication")
	}
	fromGoogle := slices.Contains([]string{"https://accounts.google.com", "accounts.google.com"}, claims.Issuer)
	ofAccount := claims.Claims["email"] == p.ServiceAccount && claims.Claims["email_verified"] == true
	if !fromGoogle || !ofAccount {
		return errors.New("the token is not of the service_account in the configuration")
	}
	if _, err := p.validator.Validate(ctx, token, p.Audience); err != nil {
		return fmt.Errorf("the token is not valid (%w)", err)
	}
	return nil
}

// entry is what is read of a Cloud Logging entry. The rest has the request, and so a machine's metadata and secrets.
type entry struct {
	ID       string    `json:"insertId"`
	At       time.Time `json:"timestamp"`
	LogName  string    `json:"logName"`
	Resource struct {
		Labels struct {
			Project                string `json:"project_id"`
			Zone, Region, Location string
		} `json:"labels"`
	} `json:"resource"`
	Operation struct {
		ID string `json:"id"`
	} `json:"operation"`
	Audit struct {
		Status json.RawMessage `json:"status"`
	} `json:"protoPayload"`
	Text       string `json:"textPayload"`
	Structured struct {
		Message json.RawMessage `json:"message"`
	} `json:"jsonPayload"`
}

// report is false for an entry that tells of no quota, stock-out or rate limit.
func (e entry) report(source storage.SourceName) (platform.Report, bool) {
	labels := e.Resource.Labels
	text := string(e.Audit.Status)
	for _, f := range gce.ReadMessage(e.Text + " " + string(e.Structured.Message)) { // a program may log anything around it
		text += " " + f.Quote + " " + f.Detail
	}
	text = cut(strings.TrimSpace(text), longestText)
	r := platform.Report{
		// One failed operation may be logged twice, and any entry pushed twice.
		ID:     cut("pubsub/"+cmp.Or(e.Operation.ID, e.ID+"/"+e.At.Format(time.RFC3339Nano)), longestName),
		Source: source, Project: quota.Scope(cut(labels.Project, longestName)), Text: text, At: e.At, Feed: storage.FromCloudLog,
		Region: quota.Region(cut(cmp.Or(labels.Zone, labels.Region, labels.Location), longestName)),
	}
	findings := gce.ReadMessage(text)
	switch {
	case len(findings) == 0:
		return r, false
	case findings[0].Cause == quota.StockOut, strings.Contains(text, "-per-project-zone"):
	case strings.Contains(text, `-per-project"`):
		r.Region = quota.Global
	default:
		r.Region = gce.RegionOf(string(r.Region))
	}
	return r, true
}

// pubsub accepts an entry of no interest, and even a message that is no entry. Pub/Sub would send again whatever is
// refused, and slow down the rest.
func (o Options) pubsub(w http.ResponseWriter, r *http.Request) {
	source := storage.SourceName(r.PathValue("source"))
	push := o.Pushes[source]
	if push == nil {
		reply(w, http.StatusNotFound, refusal{"no source of that name has pubsub in the configuration"})
		return
	}
	if err := push.check(r.Context(), bearer(r)); err != nil {
		reply(w, http.StatusUnauthorized, refusal{err.Error()})
		return
	}
	o.take(w, r, func(body []byte) ([]platform.Report, error) {
		reports, err := readPush(source, body)
		if err != nil {
			o.Unreadable()
			push.complaints.Do(func() { o.Log.Warn("a Pub/Sub message is dropped", "source", source, "error", err) })
		}
		return reports, nil
	})
}

var errNoEntry = errors.New("the message is no entry of Cloud Logging; publish to this topic only from a log sink")

func readPush(source storage.SourceName, body []byte) ([]platform.Report, error) {
	var envelope struct {
		Message struct {
			Data []byte `json:"data"`
		} `json:"message"`
	}
	if err := json.Unmarshal(body, &envelope); err != nil {
		return nil, errNoEntry
	}
	if envelope.Message.Data != nil { // else the subscription unwraps its payloads
		body = envelope.Message.Data
	}
	var e entry
	err := json.Unmarshal(body, &e)
	if err != nil || e.ID == "" || e.LogName == "" {
		return nil, errNoEntry
	}
	report, ofInterest := e.report(source)
	if !ofInterest {
		return nil, nil
	}
	return []platform.Report{report}, nil
}
