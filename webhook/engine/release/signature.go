package release

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// maxSignatureBytes bounds a signature, as stored and as inflated. Real ones are about 1 KiB.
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

// SignedImage returns the image, by tag, that a release signature gives to digest, or the zero Image
// if it is junk or signs another digest. Who signed it is not checked: that is the cluster's job.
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

// signedContent returns the literal data of an OpenPGP message, or nil.
// It inflates one layer only, because each further layer could grow to the size limit again.
func signedContent(message []byte, inflate bool) []byte {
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
			// This only announces the signature. The content follows it.
		case *packet.LiteralData:
			return readBounded(p.Body)
		case *packet.Compressed:
			if !inflate {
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
