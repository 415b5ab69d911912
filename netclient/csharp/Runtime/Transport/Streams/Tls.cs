#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Net.Security;
using System.Security.Authentication;
using System.Security.Cryptography.X509Certificates;

namespace Kagami.Transport
{
    /// <summary>Runs the platform's TLS over a stream.</summary>
    internal sealed class Tls
    {
        private readonly string serverName;
        private readonly byte[][] pins;
        private readonly RemoteCertificateValidationCallback? validate;

        public Tls(TlsOptions options, string host)
        {
            serverName = string.IsNullOrEmpty(options.ServerName) ? host : options.ServerName;
            pins = options.PinnedCertificates.Select(certificate => certificate.GetRawCertData()).ToArray();
            validate = options.Validate;
        }

        public Stream Handshake(Stream plain)
        {
            string? refusal = null;
            var secure = new SslStream(plain, false, (sender, certificate, chain, errors) =>
                (refusal = Refusal(sender, certificate, chain, errors)) == null);
            try
            {
                secure.AuthenticateAsClient(serverName, null, SslProtocols.None, false);
                return secure;
            }
            catch (Exception e)
            {
                secure.Dispose();
                CloseError cause = LinkException.Explain(e);
                throw new LinkException(cause.Reason, "TLS handshake: " + (refusal ?? cause.Text));
            }
        }

        private string? Refusal(object sender, X509Certificate? certificate, X509Chain? chain, SslPolicyErrors errors)
        {
            if (pins.Length > 0 && !pins.Any(pin => certificate != null && pin.SequenceEqual(certificate.GetRawCertData())))
            {
                return "the server's certificate is not a pinned one";
            }
            if (validate != null)
            {
                return validate(sender, certificate, chain, errors) ? null : "TlsOptions.Validate refused the server's certificate";
            }
            return pins.Length > 0 || errors == SslPolicyErrors.None ? null : $"the server's certificate is not trusted for {serverName} ({errors})";
        }
    }
}
