// The part of Godot 4's C# API that the sample uses, with Godot's signatures. It is only compiled against, never run.
using System;
using System.Collections.Generic;

namespace Godot
{
    public class GodotObject
    {
        public static bool IsInstanceValid(GodotObject? instance) => throw new NotSupportedException();
    }

    public class Node : GodotObject
    {
        public enum InternalMode : long { Disabled, Front, Back }

        public enum ProcessModeEnum : long { Inherit, Pausable, WhenPaused, Always, Disabled }

        public int ProcessPriority { get; set; }

        public ProcessModeEnum ProcessMode { get; set; }

        public virtual void _Ready() { }

        public virtual void _Process(double delta) { }

        public virtual void _ExitTree() { }

        public void AddChild(Node node, bool forceReadableName = false, InternalMode @internal = InternalMode.Disabled) { }

        public Collections.Array<Node> GetChildren(bool includeInternal = false) => throw new NotSupportedException();

        public T GetParent<T>() where T : class => throw new NotSupportedException();

        public void QueueFree() { }
    }

    public class CanvasItem : Node { }

    public class Node2D : CanvasItem
    {
        public Vector2 Position { get; set; }

        public float Rotation { get; set; }
    }

    public class Node3D : Node
    {
        public Vector3 Position { get; set; }

        public Quaternion Quaternion { get; set; }
    }

    public class PackedScene : GodotObject
    {
        public enum GenEditState : long { Disabled, Instance, Main, MainInherited }

        public Node Instantiate(GenEditState editState = GenEditState.Disabled) => throw new NotSupportedException();
    }

    public struct Vector2
    {
        public float X, Y;

        public Vector2(float x, float y) => (X, Y) = (x, y);
    }

    public struct Vector3
    {
        public float X, Y, Z;

        public Vector3(float x, float y, float z) => (X, Y, Z) = (x, y, z);
    }

    public struct Quaternion
    {
        public float X, Y, Z, W;

        public Quaternion(float x, float y, float z, float w) => (X, Y, Z, W) = (x, y, z, w);
    }

    public static class GD
    {
        public static void Print(string what) { }

        public static void PushWarning(string message) { }
    }

    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class ExportAttribute : Attribute { }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class GlobalClassAttribute : Attribute { }
}

namespace Godot.Collections
{
    public sealed class Array<T> : List<T> { }

    public class Dictionary<TKey, TValue> : System.Collections.Generic.Dictionary<TKey, TValue> { }
}
