package apiclient

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

const (
	// protobufPrefix starts every protobuf response. It is followed by a runtime.Unknown, whose Raw field holds the list.
	protobufPrefix = "k8s\x00"

	// These are protobuf tags: a field number, and the wire type of a field that has a length.
	unknownRawTag   = 2<<3 | 2
	listMetadataTag = 1<<3 | 2
	listItemTag     = 2<<3 | 2

	// maxObjectBytes is far more than etcd stores in one object. It keeps a corrupt length from exhausting memory.
	maxObjectBytes = 64 << 20
)

var errNotAList = errors.New("the response is not a list of objects")

// protobufObject is an object of a built-in kind. Custom resources are only served as JSON.
type protobufObject interface {
	runtime.Object
	Unmarshal(data []byte) error
}

// listDecoder decodes a list as it arrives, so that only one object is in memory at a time. The decoders of client-go
// hold about three copies of the whole response.
type listDecoder struct {
	newObject func() metav1.Object
	// each is called for every object.
	each func(metav1.Object) error
}

// decode reads a list in JSON or protobuf, and returns its metadata. It fails if the list is incomplete.
func (d listDecoder) decode(body io.Reader) (metav1.ListMeta, error) {
	in := bufio.NewReaderSize(body, 32<<10)
	var metadata metav1.ListMeta
	prefix, err := in.Peek(len(protobufPrefix))
	switch {
	case err != nil:
	case string(prefix) == protobufPrefix:
		err = d.decodeProtobuf(in, &metadata)
	default:
		err = d.decodeJSON(kjson.NewDecoderCaseSensitivePreserveInts(in), &metadata)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil {
		_, err = io.Copy(io.Discard, in) // This verifies the gzip checksum, and lets HTTP/1 reuse the connection.
	}
	return metadata, err
}

func (d listDecoder) decodeJSON(in kjson.Decoder, metadata *metav1.ListMeta) error {
	if token, err := in.Token(); !isDelimiter(token, "{") {
		return notAList(err)
	}
	hasItems := false
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return err
		}
		switch key {
		case "metadata":
			err = in.Decode(metadata)
		case "items":
			hasItems = true
			err = d.decodeJSONItems(in)
		default:
			err = in.Decode(&json.RawMessage{})
		}
		if err != nil {
			return err
		}
	}
	if _, err := in.Token(); err != nil || !hasItems {
		return notAList(err)
	}
	return nil
}

func (d listDecoder) decodeJSONItems(in kjson.Decoder) error {
	token, err := in.Token()
	if err != nil || token == nil { // An empty list can have null as its items.
		return err
	}
	if !isDelimiter(token, "[") {
		return errNotAList
	}
	for in.More() {
		object := d.newObject()
		if err := in.Decode(object); err != nil {
			return err
		}
		if err := d.each(object); err != nil {
			return err
		}
	}
	_, err = in.Token()
	return err
}

func isDelimiter(token json.Token, want string) bool {
	delimiter, ok := token.(json.Delim)
	return ok && delimiter.String() == want
}

// notAList returns the error that interrupted the response, if there is one.
func notAList(err error) error {
	if isSyntaxError, _ := kjson.SyntaxErrorOffset(err); err == nil || isSyntaxError {
		return errNotAList
	}
	return err
}

func (d listDecoder) decodeProtobuf(in *bufio.Reader, metadata *metav1.ListMeta) error {
	if _, err := in.Discard(len(protobufPrefix)); err != nil {
		return err
	}
	for {
		tag, length, err := readFieldHeader(in)
		if err != nil {
			return err
		}
		if tag == unknownRawTag {
			return d.decodeProtobufList(&io.LimitedReader{R: in, N: length}, metadata)
		}
		if _, err := io.CopyN(io.Discard, in, length); err != nil {
			return err
		}
	}
}

func (d listDecoder) decodeProtobufList(list *io.LimitedReader, metadata *metav1.ListMeta) error {
	in := bufio.NewReader(list)
	var field []byte // Unmarshal copies what it keeps, so the buffer can be reused.
	for list.N > 0 || in.Buffered() > 0 {
		tag, length, err := readFieldHeader(in)
		if err != nil {
			return err
		}
		if length > maxObjectBytes {
			return errNotAList
		}
		field = slices.Grow(field[:0], int(length))[:length]
		if _, err := io.ReadFull(in, field); err != nil {
			return err
		}
		switch tag {
		case listMetadataTag:
			err = metadata.Unmarshal(field)
		case listItemTag:
			err = d.decodeProtobufItem(field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d listDecoder) decodeProtobufItem(data []byte) error {
	object := d.newObject()
	message, ok := object.(protobufObject)
	if !ok {
		return errNotAList
	}
	if err := message.Unmarshal(data); err != nil {
		return err
	}
	return d.each(object)
}

// readFieldHeader reads the start of a protobuf field. Every field of a list, and of its envelope, has a length.
func readFieldHeader(in io.ByteReader) (tag uint64, length int64, err error) {
	if tag, err = binary.ReadUvarint(in); err != nil {
		return 0, 0, err
	}
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return 0, 0, err
	}
	if tag&7 != 2 || size > math.MaxInt64 {
		return 0, 0, errNotAList
	}
	return tag, int64(size), nil
}
