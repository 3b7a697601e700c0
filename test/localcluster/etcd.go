package localcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// One transaction has to stay within etcd's default limits of 128 operations and 1.5 MiB.
const (
	maxTransactionOperations = 128
	maxTransactionBytes      = 1 << 20
)

// transaction is the body of a request to etcd's JSON gateway.
type transaction struct {
	Operations []operation `json:"success"`

	bytes int
}

// operation has one of its fields set.
type operation struct {
	Put    keyValue `json:"requestPut,omitzero"`
	Delete keyValue `json:"requestDeleteRange,omitzero"`
}

type keyValue struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

type keyRange struct {
	From []byte `json:"key"`
	To   []byte `json:"range_end"`
}

func (c *Cluster) commit(ctx context.Context, batch transaction) error {
	_, err := c.callEtcd(ctx, "v3/kv/txn", batch)
	return err
}

// readEtcd returns all that the API server has stored.
func (c *Cluster) readEtcd(ctx context.Context) (contents, error) {
	// The range ends before its second key, and "0" is the character after "/".
	reply, err := c.callEtcd(ctx, "v3/kv/range", keyRange{From: []byte("/registry/"), To: []byte("/registry0")})
	if err != nil {
		return nil, err
	}
	var found struct {
		Entries []keyValue `json:"kvs"`
	}
	if err := json.Unmarshal(reply, &found); err != nil {
		return nil, err
	}
	values := contents{}
	for _, entry := range found.Entries {
		values[string(entry.Key)] = entry.Value
	}
	return values, nil
}

func (c *Cluster) callEtcd(ctx context.Context, path string, message any) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	url := c.env.ControlPlane.Etcd.URL.JoinPath(path).String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	reply, err := send(http.DefaultClient, request)
	if err != nil {
		return nil, fmt.Errorf("calling etcd: %w", err)
	}
	return reply, nil
}
