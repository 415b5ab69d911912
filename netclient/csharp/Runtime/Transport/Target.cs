#nullable enable
using System.IO;

namespace Kagami.Transport
{
    /// <summary>What a dialer was given, checked once.</summary>
    internal sealed class Target
    {
        public Target(TransportKind kind, string address, TransportOptions? options)
        {
            Address = Address.Parse(kind, address, options?.Tls != null);
            Limits = new Limits(options);
            Tls = Address.Encrypted ? new Tls(options?.Tls ?? new TlsOptions(), Address.Host) : null;
        }

        public Address Address { get; }
        public Limits Limits { get; }
        public Tls? Tls { get; }

        public Stream Secure(Stream plain) => Tls?.Handshake(plain) ?? plain;
    }
}
