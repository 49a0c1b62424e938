package aws

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Sign gives a request its body's hash, which a store checks before it keeps anything, and, unless
// it is anonymous, a signature. Its path must be escaped as S3 escapes it.
func Sign(request *http.Request, body []byte, keys Keys, service, region string, now time.Time) error {
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	if request.Header.Set("X-Amz-Content-Sha256", hash); !keys.HasKeys() {
		return nil
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.SignHTTP(request.Context(), keys, request, hash, service, region, now)
}
