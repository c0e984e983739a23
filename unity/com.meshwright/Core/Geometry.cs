using System;

namespace Meshwright
{
    /// <summary>A position, direction or scale, in double precision.</summary>
    public partial struct Point
    {
        public Point(double x, double y, double z) => (this.x, this.y, this.z) = (x, y, z);

        public double Length => Math.Sqrt(x * x + y * y + z * z);

        public static Point operator +(Point a, Point b) => new Point(a.x + b.x, a.y + b.y, a.z + b.z);

        public static Point operator -(Point a, Point b) => a + b * -1;

        public static Point operator *(Point a, double k) => new Point(a.x * k, a.y * k, a.z * k);

        public static Point Cross(Point a, Point b) =>
            new Point(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);

        public override string ToString() => FormattableString.Invariant($"({x}, {y}, {z})");
    }

    /// <summary>A rotation, as a unit quaternion.</summary>
    public partial struct Quat
    {
        public Quat(double x, double y, double z, double w) =>
            (this.x, this.y, this.z, this.w) = (x, y, z, w);

        public Quat Inverse => new Quat(-x, -y, -z, w);

        public Point Rotate(Point point)
        {
            var axis = new Point(x, y, z);
            Point doubledCross = Point.Cross(axis, point) * 2;
            return point + doubledCross * w + Point.Cross(axis, doubledCross);
        }
    }
}
