#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;

namespace Kagami
{
    internal enum JsonKind { Null, Boolean, Number, String, Array, Object }

    /// <summary>
    /// A JSON value (RFC 8259), since netstandard2.1 has no reader.
    /// Malformed text, and asking a value for what it is not, throw <see cref="FormatException"/>.
    /// </summary>
    internal sealed class Json
    {
        private const int MaxDepth = 128;
        private static readonly Json Null = new Json(JsonKind.Null, "null");
        private static readonly Regex NumberSyntax = new Regex(@"\G-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?");

        private readonly string text;
        private readonly List<Json>? items;
        private readonly Dictionary<string, Json>? members;

        private Json(JsonKind kind, string text = "", List<Json>? items = null, Dictionary<string, Json>? members = null)
        {
            Kind = kind;
            this.text = text;
            this.items = items;
            this.members = members;
        }

        public JsonKind Kind { get; }

        public bool IsNull => Kind == JsonKind.Null;

        public bool AsBool => TextOf(JsonKind.Boolean) == "true";

        public string AsString => TextOf(JsonKind.String);

        /// <summary>A number as it was written, so that no digit is lost.</summary>
        public string Digits => TextOf(JsonKind.Number);

        public int AsInt => int.TryParse(Digits, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out int n)
            ? n
            : throw new FormatException($"{Digits} is not a 32-bit integer");

        public IReadOnlyList<Json> Items => items ?? throw Mismatch(JsonKind.Array);

        public IReadOnlyDictionary<string, Json> Members => members ?? throw Mismatch(JsonKind.Object);

        /// <summary>An object's member, or the null value if it has none of that name.</summary>
        public Json this[string name] => Members.TryGetValue(name, out Json? member) ? member : Null;

        public static Json Parse(string text)
        {
            var reader = new Reader(text);
            Json value = reader.ReadValue(0);
            return reader.AtEnd() ? value : throw reader.Unexpected();
        }

        /// <summary>Writes text as a JSON string, with every control character escaped.</summary>
        public static string Quote(string text)
        {
            var quoted = new StringBuilder("\"");
            foreach (char c in text)
            {
                if (char.IsControl(c))
                {
                    quoted.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                }
                else
                {
                    quoted.Append(c == '"' || c == '\\' ? "\\" : "").Append(c);
                }
            }
            return quoted.Append('"').ToString();
        }

        private string TextOf(JsonKind kind) => Kind == kind ? text : throw Mismatch(kind);

        private FormatException Mismatch(JsonKind wanted) => new FormatException($"found a JSON {Kind} in place of a {wanted}");

        private sealed class Reader
        {
            private readonly string text;
            private int at;

            public Reader(string text) => this.text = text;

            public FormatException Unexpected() => new FormatException($"malformed JSON at character {at}");

            public bool AtEnd()
            {
                while (at < text.Length && text[at] is ' ' or '\t' or '\n' or '\r')
                {
                    at++;
                }
                return at == text.Length;
            }

            public Json ReadValue(int depth)
            {
                if (depth > MaxDepth)
                {
                    throw new FormatException($"JSON nested over {MaxDepth} deep");
                }
                return Take("{") ? ReadObject(depth)
                    : Take("[") ? ReadArray(depth)
                    : Take("\"") ? new Json(JsonKind.String, ReadString())
                    : Take("true") ? new Json(JsonKind.Boolean, "true")
                    : Take("false") ? new Json(JsonKind.Boolean, "false")
                    : Take("null") ? Null
                    : ReadNumber();
            }

            private bool Take(string token)
            {
                bool found = !AtEnd() && string.CompareOrdinal(text, at, token, 0, token.Length) == 0;
                at += found ? token.Length : 0;
                return found;
            }

            private void Expect(string token)
            {
                if (!Take(token))
                {
                    throw Unexpected();
                }
            }

            private Json ReadObject(int depth)
            {
                var members = new Dictionary<string, Json>();
                while (!Take("}"))
                {
                    Expect(members.Count > 0 ? "," : "");
                    Expect("\"");
                    string name = ReadString();
                    Expect(":");
                    members[name] = ReadValue(depth + 1);
                }
                return new Json(JsonKind.Object, members: members);
            }

            private Json ReadArray(int depth)
            {
                var items = new List<Json>();
                while (!Take("]"))
                {
                    Expect(items.Count > 0 ? "," : "");
                    items.Add(ReadValue(depth + 1));
                }
                return new Json(JsonKind.Array, items: items);
            }

            private Json ReadNumber()
            {
                Match number = NumberSyntax.Match(text, at);
                at += number.Length;
                return number.Success ? new Json(JsonKind.Number, number.Value) : throw Unexpected();
            }

            private char Next() => at < text.Length && text[at] >= ' ' ? text[at++] : throw Unexpected();

            private string ReadString()
            {
                var read = new StringBuilder();
                for (char c = Next(); c != '"'; c = Next())
                {
                    read.Append(c == '\\' ? ReadEscape() : c);
                }
                return read.ToString();
            }

            private char ReadEscape() => Next() switch
            {
                'b' => '\b',
                'f' => '\f',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => (char)ushort.Parse(new[] { Next(), Next(), Next(), Next() }, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture),
                var c and ('"' or '\\' or '/') => c,
                _ => throw Unexpected(),
            };
        }
    }
}
