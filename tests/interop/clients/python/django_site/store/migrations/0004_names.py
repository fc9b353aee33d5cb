from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("store", "0003_types")]
    operations = [
        migrations.RenameField("Product", "title", "name"),
        migrations.RemoveField("Product", "notes"),
        migrations.AddIndex("Product", models.Index(fields=["stock", "-price"], name="by_stock")),
        migrations.RenameIndex("Product", old_name="by_stock", new_name="by_stock_and_price"),
        migrations.AddConstraint("Product", models.CheckConstraint(condition=models.Q(stock__gte=0), name="in_stock")),
        migrations.AlterUniqueTogether("Review", set()),
        migrations.RenameModel("Product", "Item"),
    ]
