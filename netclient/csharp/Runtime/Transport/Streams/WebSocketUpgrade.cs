#nullable enable
using System;
using System.IO;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;

namespace Kagami.Transport
{
    /// <summary>The client's side of a WebSocket's opening handshake (RFC 6455, section 4.1). It follows no redirect.</summary>
    internal static class WebSocketUpgrade
    {
        private const string KeySuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
        private const int LongestHead = 64 << 10;

        public static Stream Run(Stream stream, Address address)
        {
            byte[] nonce = new byte[16];
            RandomNumberGenerator.Fill(nonce);
            string key = Convert.ToBase64String(nonce);
            string authorization = address.User.Length == 0 ? "" : $"Authorization: Basic {BasicCredentials(address.User)}\r\n";
            byte[] request = Encoding.ASCII.GetBytes(
                $"GET {address.PathAndQuery} HTTP/1.1\r\nHost: {address.Authority}\r\n{authorization}" +
                $"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n");
            stream.Write(request, 0, request.Length);

            string head = ReadHead(stream);
            Match status = Regex.Match(head, @"^HTTP/1\.[01] (([0-9]{3})[ -~]{0,100})");
            string code = status.Groups[2].Value;
            if (code != "101")
            {
                throw new LinkException(
                    code == "429" ? CloseReason.Full : CloseReason.Network,
                    "the WebSocket upgrade was answered with " + (status.Success ? status.Groups[1].Value : "something that is not HTTP"));
            }
            if (Header(head, "Sec-WebSocket-Accept") != AcceptFor(key) || Header(head, "Sec-WebSocket-Extensions").Length > 0)
            {
                throw new LinkException(CloseReason.Protocol, "the answer to the WebSocket upgrade does not match the request");
            }
            return new WebSocketStream(stream);
        }

        public static string AcceptFor(string key)
        {
#pragma warning disable CA5350 // The protocol prescribes SHA-1, and keeps no secret with it.
            using var sha1 = SHA1.Create();
#pragma warning restore CA5350
            return Convert.ToBase64String(sha1.ComputeHash(Encoding.ASCII.GetBytes(key + KeySuffix)));
        }

        public static string Header(string head, string name) =>
            Regex.Match(head, $"\n{name}:([^\r\n]*)", RegexOptions.IgnoreCase | RegexOptions.CultureInvariant).Groups[1].Value.Trim();

        /// <summary>Reads up to the empty line, a byte at a time, so as to take nothing that follows it.</summary>
        public static string ReadHead(Stream stream)
        {
            var head = new StringBuilder();
            for (int lastFour = 0; lastFour != 0x0d0a0d0a;)
            {
                int next = stream.ReadByte();
                if (next < 0)
                {
                    throw new LinkException(CloseReason.Network, "no answer to the WebSocket upgrade; the server may be full or want other TLS settings");
                }
                if (head.Length == LongestHead)
                {
                    throw new LinkException(CloseReason.TooLarge, $"HTTP headers of over {LongestHead} bytes");
                }
                head.Append((char)next);
                lastFour = (lastFour << 8) | next;
            }
            return head.ToString();
        }

        private static string BasicCredentials(string user) => Convert.ToBase64String(
            Encoding.UTF8.GetBytes(Uri.UnescapeDataString(user.Contains(':', StringComparison.Ordinal) ? user : user + ":")));
    }
}
