#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Kagami.Serialization
{
    /// <summary>
    /// Go's any. A value arrives as null, a bool, a long, a ulong above the range of that, a float, a double, a string, bytes,
    /// a DateTimeOffset, a List of such values, or a Dictionary whose keys are strings if all are, and else objects.
    /// </summary>
    internal sealed class AnyCodec : Codec<object?>
    {
        private readonly object? nil;

        public AnyCodec(object? nil) => this.nil = nil;

        internal override long ZeroBytes => 24;

        public override object? Zero() => nil;

        internal override object? ReadValue(ref MessagePackReader reader)
        {
            MessagePackReader ahead = reader;
            Token token = ahead.Next();
            switch (token.Kind)
            {
                case TokenKind.Array:
                    return Containers.List.ReadValue(ref reader);
                case TokenKind.Map:
                    Dictionary<object, object?> entries = Containers.Dictionary.ReadValue(ref reader);
                    return entries.Keys.All(key => key is string)
                        ? entries.ToDictionary(entry => (string)entry.Key, entry => entry.Value)
                        : entries;
            }
            reader = ahead;
            return token.Kind switch
            {
                TokenKind.Boolean => (object)(token.Bits != 0),
                TokenKind.Unsigned when token.Bits > long.MaxValue => token.Bits,
                TokenKind.Unsigned or TokenKind.Negative => (long)token.Bits,
                TokenKind.Float32 => (float)token.Number(),
                TokenKind.Float64 => token.Number(),
                TokenKind.String => System.Text.Encoding.UTF8.GetString(token.Payload),
                TokenKind.Binary => token.Payload.ToArray(),
                _ => token.Time(),
            };
        }

        internal override void WriteValue(MessagePackWriter writer, object? value)
        {
            switch (value)
            {
                case DBNull:
                    writer.Nil();
                    break;
                case bool boolean:
                    writer.Boolean(boolean);
                    break;
                case ulong number:
                    writer.Unsigned(number);
                    break;
                case sbyte or byte or short or ushort or int or uint or long:
                    writer.Signed(((IConvertible)value).ToInt64(null));
                    break;
                case float number:
                    writer.Float32(number);
                    break;
                case double number:
                    writer.Float64(number);
                    break;
                case string text:
                    writer.String(text);
                    break;
                case byte[] bytes:
                    writer.Binary(bytes);
                    break;
                case DateTimeOffset time:
                    writer.Time(time);
                    break;
                case IDictionary entries:
                    var copy = new Dictionary<object, object?>(entries.Count);
                    for (IDictionaryEnumerator entry = entries.GetEnumerator(); entry.MoveNext();)
                    {
                        copy.Add(entry.Key, entry.Value);
                    }

                    Containers.Dictionary.WriteValue(writer, copy);
                    break;
                case IEnumerable items:
                    Containers.List.WriteValue(writer, items.Cast<object?>().ToList());
                    break;
                default:
                    throw new ArgumentException(
                        $"A {value?.GetType()} cannot travel as Go's any: use a number, a string, bytes, a DateTimeOffset, a list or a dictionary.");
            }
        }

        private static class Containers
        {
            public static readonly ListCodec<object?> List = new(new AnyCodec(null));
            public static readonly DictionaryCodec<object, object?> Dictionary = new(new AnyCodec(DBNull.Value)!, new AnyCodec(null));
        }
    }
}
