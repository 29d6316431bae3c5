// Package rest reads a running Taskcluster deployment: its pools, their counters and errors, and tasks. It changes
// nothing there.
package rest

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/quotabot/quotabot/quota/input/replies"
)

// Options say which deployment. Without a ClientID it is read anonymously.
type Options struct {
	RootURL               string
	ClientID, AccessToken string
}

// Client is safe for concurrent use.
type Client struct {
	root string
	host string
	http *http.Client
}

// Open contacts nothing yet.
func Open(o Options) (*Client, error) {
	address, err := url.Parse(o.RootURL)
	if err != nil || !isRootURL(address) {
		return nil, errors.New("its root URL must be an address such as https://tc.example.org")
	}
	if strings.ContainsAny(o.ClientID, "\"\\\r\n") {
		return nil, errors.New("client_id has a character that no client's id has; copy it again")
	}
	retrying := retryablehttp.NewClient()
	retrying.Logger = nil
	retrying.RetryMax = 4
	retrying.RetryWaitMin = 100 * time.Millisecond
	retrying.RetryWaitMax = 2 * time.Second
	retrying.ErrorHandler = retryablehttp.PassthroughErrorHandler
	retrying.HTTPClient.Timeout = time.Minute
	retrying.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	retrying.HTTPClient.Transport = replies.Guard(retrying.HTTPClient.Transport)
	if o.ClientID != "" {
		retrying.HTTPClient.Transport = hawk{o, retrying.HTTPClient.Transport}
	}
	root := address.Scheme + "://" + strings.ToLower(address.Host) + strings.TrimRight(address.Path, "/")
	client := &http.Client{
		Transport:     &retryablehttp.RoundTripper{Client: retrying},
		CheckRedirect: retrying.HTTPClient.CheckRedirect,
	}
	return &Client{root: root, host: address.Host, http: client}, nil
}

func isRootURL(address *url.URL) bool {
	isWeb := address.Scheme == "http" || address.Scheme == "https"
	return isWeb && address.Host != "" && address.User == nil && address.RawQuery == ""
}

// Root is the deployment's address, without a slash at its end.
func (c *Client) Root() string { return c.root }

// hawk signs each attempt afresh, since a nonce counts once.
type hawk struct {
	Options
	next http.RoundTripper
}

func (h hawk) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	at := time.Now().Unix()
	nonce := rand.Text()
	mac := signature(h.AccessToken, r.URL, at, nonce, "")
	r.Header.Set("Authorization", fmt.Sprintf(`Hawk id="%s", ts="%d", nonce="%s", mac="%s"`, h.ClientID, at, nonce, mac))
	return h.next.RoundTrip(r)
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func signature(key string, address *url.URL, at int64, nonce, ext string) string {
	port := cmp.Or(address.Port(), defaultPorts[address.Scheme])
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "hawk.1.header\n%d\n%s\nGET\n%s\n%s\n%s\n\n%s\n", at, nonce, address.RequestURI(), strings.ToLower(address.Hostname()), port, ext)
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// refusal is a reply other than a success.
type refusal struct {
	status int
	says   string
}

func (r *refusal) Error() string { return r.says }

func is(err error, statuses ...int) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && slices.Contains(statuses, r.status)
}

// route is a call, and the scope that it takes.
type route struct{ path, scope string }

const workerManager = "/api/worker-manager/v1"

func get[Reply any](ctx context.Context, c *Client, r route, token string) (reply Reply, err error) {
	address := c.root + r.path
	if token != "" {
		address += "?continuationToken=" + url.QueryEscape(token)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return reply, err
	}
	response, err := c.http.Do(request)
	failure, failed := errors.AsType[*url.Error](err)
	if failed {
		return reply, fmt.Errorf("the Taskcluster at %s cannot be reached (%w); check its root URL", c.host, failure.Err)
	}
	defer response.Body.Close()
	says := "check its root URL, or try again later"
	switch response.StatusCode {
	case http.StatusOK:
		if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
			return reply, fmt.Errorf("the reply of %s breaks off, or is not Taskcluster's (%w); %s", c.host, err, says)
		}
		return reply, nil
	case http.StatusTooManyRequests:
		says = "try again later, or set a longer refresh"
	case http.StatusUnauthorized:
		says = "check client_id and access_token, and this machine's clock"
	case http.StatusForbidden:
		says = "give client_id and access_token of a client with the scope " + r.scope
	}
	return reply, &refusal{response.StatusCode, fmt.Sprintf("the Taskcluster at %s answers %s; %s", c.host, response.Status, says)}
}

type paged struct {
	Token string `json:"continuationToken"`
}

func (p paged) next() string { return p.Token }

// pages stops only when no token comes back, or take has had enough: a page may be short, or even empty.
func pages[Page interface{ next() string }](ctx context.Context, c *Client, r route, take func(Page) (more bool, err error)) error {
	token := ""
	for {
		page, err := get[Page](ctx, c, r, token)
		if err != nil {
			return err
		}
		more, err := take(page)
		if err != nil {
			return err
		}
		if !more || page.next() == "" {
			return nil
		}
		if page.next() == token {
			return fmt.Errorf("the Taskcluster at %s sends the same page again and again; try again later", c.host)
		}
		token = page.next()
	}
}
