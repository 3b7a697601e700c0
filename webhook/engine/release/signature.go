package release

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// maxSignatureBytes limits the size of a signature, both before and after decompression. Real signatures are about 1
// KiB.
const maxSignatureBytes = 64 << 10

// claim is the signed part of a container signature.
type claim struct {
	Critical struct {
		Type  string `json:"type"`
		Image struct {
			Digest string `json:"docker-manifest-digest"`
		} `json:"image"`
		Identity struct {
			Reference string `json:"docker-reference"`
		} `json:"identity"`
	} `json:"critical"`
}

// SignedImage returns the tagged image that a release signature associates with digest. It returns the zero Image if
// the signature is malformed or is for another digest. It does not verify who signed it, because the Cluster Version
// Operator does that.
func SignedImage(signature []byte, digest string) Image {
	var c claim
	if err := json.Unmarshal(signedContent(signature, true), &c); err != nil {
		return Image{}
	}
	if c.Critical.Type != "atomic container signature" || c.Critical.Image.Digest != digest {
		return Image{}
	}
	image, _ := ParseImage(c.Critical.Identity.Reference)
	return image
}

// signedContent returns the literal data of an OpenPGP message, or nil if there is none. It decompresses only one
// layer, because each additional layer could expand to the size limit again.
func signedContent(message []byte, decompress bool) []byte {
	if len(message) > maxSignatureBytes {
		return nil
	}
	packets := packet.NewReader(bytes.NewReader(message))
	for {
		next, err := packets.Next()
		if err != nil {
			return nil
		}
		switch p := next.(type) {
		case *packet.OnePassSignature:
			// This packet is only a header. The content follows it.
		case *packet.LiteralData:
			return readBounded(p.Body)
		case *packet.Compressed:
			if !decompress {
				return nil
			}
			return signedContent(readBounded(p.Body), false)
		default:
			return nil
		}
	}
}

func readBounded(r io.Reader) []byte {
	data, err := io.ReadAll(io.LimitReader(r, maxSignatureBytes+1))
	if err != nil || len(data) > maxSignatureBytes {
		return nil
	}
	return data
}
